// The agreement between the optimizer, which emits code, and the sandbox, which runs it.
import { z } from "zod";
import { permissionSet } from "./submission.ts";

/** Changes whenever stored code would behave differently in the sandbox. Journals record it. */
export const RUNTIME_VERSION = 1;

export const compiledCode = z.object({
  /** A strict-mode JavaScript expression whose value is a `CompiledFunction`. */
  text: z.string(),
  /** Source-map mappings from `text` to the text as submitted. */
  mappings: z.string(),
});
export type CompiledCode = z.infer<typeof compiledCode>;

/** One entry of a task list. */
export const executableStep = z.object({
  id: z.string(),
  /** The id of the physical task that holds it. */
  task: z.string(),
  dependsOn: z.array(z.string()),
  permissionSet: permissionSet.optional(),
  /** Gives a falsy value when the step is to be skipped. */
  when: compiledCode.optional(),
  /** Gives the step's value. It registers the step's `undo` itself. */
  run: compiledCode,
});
export type ExecutableStep = z.infer<typeof executableStep>;

export const executable = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("program"), code: compiledCode }),
  z.object({ kind: z.literal("steps"), steps: z.array(executableStep) }),
]);
export type Executable = z.infer<typeof executable>;

/** The names that a program finds in scope beside the standard globals. */
export interface ProgramScope {
  readonly mcp: unknown;
  readonly capabilities: unknown;
  readonly ask: unknown;
  readonly compensate: unknown;
  readonly args: unknown;
  readonly state: unknown;
  /** In a task list, the values of the steps that this one depends on. */
  readonly deps: unknown;
}

/** How compiled code talks to the executor. Every hook is synchronous and runs no guest code. */
export interface PlanHooks {
  /** Control passes to `physical.tasks[task]`. The executor times it, and may hold the run here. */
  enter(task: number): void;
  /** `counts[i]` is how often `logical.nodes[i]` has run. Compiled code adds to it. */
  readonly counts: Uint32Array;
  /** The very next tool or capability call is the one that `logical.nodes[node]` stands for. */
  site(node: number): void;
  /**
   * Says that the program is about to call `mcp[path[0]][path[1]]...` with this plain data. Hints come in source
   * order. The executor stops at the first of a turn that is not a read it may send now.
   */
  readAhead(path: readonly string[], args: unknown): void;
  /** Gives its argument back. `throw x` is compiled to `throw hooks.thrown(x)`, so that a non-error has a line. */
  thrown<Value>(value: Value): Value;
}

export type CompiledFunction = (hooks: PlanHooks, scope: ProgramScope) => Promise<unknown>;
