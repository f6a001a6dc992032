import { type Analysis, type Executable, type RunOptions, SCOPE_NAMES } from "@reprise/contracts";
import type { Schedule } from "../fusion/schedule.ts";
import { type EmitContext, emitScript } from "./emit-script.ts";

/** It yields after each step of a task list. */
export function* emitExecutable(
  { program, logical, units, body }: Analysis,
  { physical, taskIndexes }: Schedule,
  { parallel }: Pick<RunOptions, "parallel">,
): Generator<void, Executable> {
  const context: EmitContext = {
    nodeIndexes: new Map(logical.nodes.map(({ id }, index) => [id, index])),
    taskIndexes,
    readsAhead: parallel,
    scopeNames: body.kind === "steps" ? [...SCOPE_NAMES, "deps"] : SCOPE_NAMES,
  };
  if (body.kind === "program") {
    const submitted = program.kind === "code" ? program.code : "";
    return {
      kind: "program",
      code: emitScript({ script: body.script, submitted, firstTask: taskIndexes[0] ?? 0 }, context),
    };
  }
  const listed = new Map(program.kind === "tasks" ? program.tasks.map((task) => [task.id, task]) : []);
  const unitOf = new Map(units.map(({ nodes }, index) => [nodes[0], index]));
  const steps = [];
  for (const { id, dependsOn, when, run, undo } of body.steps) {
    const task = listed.get(id)!;
    steps.push({
      id,
      task: physical.tasks[taskIndexes[unitOf.get(id)!]!]!.id,
      dependsOn,
      ...(task.permissionSet && { permissionSet: task.permissionSet }),
      ...(when && { when: emitScript({ script: when, submitted: task.when ?? "" }, context) }),
      run: emitScript({ script: run, submitted: task.code ?? "", onResult: undo }, context),
    });
    yield;
  }
  return { kind: "steps", steps };
}
