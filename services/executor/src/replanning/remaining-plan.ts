// The results that a run has had since its last checkpoint, each with the part of the plan that uses it.
import { type ListedTask, type LogicalNode, type Plan, type Position } from "@reprise/contracts";
import { type RunState, sourceLines } from "@reprise/run";
import type { Json, JsonObject } from "@reprise/util/json";

const RESULTS_MAX = 20;
/** A node in a task's code has the task's id, and then this. */
const NUMBER_IN_TASK = /#+\d+$/;

/** A task of a list that has not run, or an operation of a program. */
export interface Step {
  readonly id: string;
  /** The tools that it calls. */
  readonly calls: readonly LogicalNode[];
  /** Its code, or its arguments as JSON. */
  readonly text: string;
  /** Only in a task list. */
  readonly task?: ListedTask;
}

export interface RecentResult {
  /** How a message names it. */
  readonly name: string;
  readonly node: LogicalNode;
  readonly args: JsonObject;
  readonly value: Json;
  /** The steps that depend on it, directly or not. */
  readonly dependants: readonly Step[];
  /** Those of them that have what a further read gives. */
  readonly afterRead: readonly Step[];
}

/** Gives the nodes that are, or follow from, some of `ids`. In a program, mere order is no dependence. */
export function descendants({ logical, program }: Plan, ids: readonly string[]): Set<string> {
  const edges = logical.edges.filter(({ kind }) => program.kind === "tasks" || kind !== "order");
  const outgoing = Map.groupBy(edges, ({ from }) => from);
  // A Set's iteration also visits what is added on the way.
  const reached = new Set(ids);
  for (const id of reached) for (const { to } of outgoing.get(id) ?? []) reached.add(to);
  return reached;
}

function stepsOfList(state: RunState, plan: Plan, tasks: readonly ListedTask[]): Step[] {
  const isSkipped = ({ id, when }: ListedTask): boolean =>
    when === "false" || ["skipped", "error"].includes(state.steps.get(id)?.kind ?? "");
  const skipped = descendants(
    plan,
    tasks.filter(isSkipped).map(({ id }) => id),
  );
  const calls = Map.groupBy(plan.logical.nodes.filter(isCall), ({ id }) => id.replace(NUMBER_IN_TASK, ""));
  return tasks
    .filter(({ id }) => !state.steps.has(id) && !skipped.has(id))
    .map((task) => ({
      id: task.id,
      calls: calls.get(task.id) ?? [],
      text: task.code ?? JSON.stringify(task.args ?? {}),
      task,
    }));
}

const isCall = ({ kind }: LogicalNode): boolean => kind === "tool" || kind === "capability";

/** Those that have run count too: a loop can list one folder after another, with no checkpoint in between. */
function stepsOfProgram(plan: Plan, code: string): Step[] {
  const lines = sourceLines(code);
  const text = lines.join("\n");
  const starts = [0];
  for (const { length } of lines) starts.push(starts.at(-1)! + length + 1);
  const offsetOf = ({ line, column }: Position): number => (starts[line - 1] ?? text.length) + column - 1;
  return plan.logical.nodes.map((node) => ({
    id: node.id,
    calls: isCall(node) ? [node] : [],
    text: node.range ? text.slice(offsetOf(node.range.start), offsetOf(node.range.end)) : "",
  }));
}

/** Each place in the plan has its turn, so that the reads which follow a listing do not crowd it out. */
function latestOfEachNode<Result extends { node: LogicalNode }>(results: readonly Result[]): Result[] {
  const groups = [...Map.groupBy(results.toReversed(), ({ node }) => node).values()].slice(0, RESULTS_MAX);
  const turns = Array.from({ length: RESULTS_MAX }, (_none, turn) =>
    groups.flatMap((group) => group[turn] ?? []),
  );
  const chosen = new Set(turns.flat().slice(0, RESULTS_MAX));
  return results.filter((result) => chosen.has(result));
}

export function recentResults(state: RunState, plan: Plan): RecentResult[] {
  const { program, logical } = plan;
  const steps =
    program.kind === "tasks" ? stepsOfList(state, plan, program.tasks) : stepsOfProgram(plan, program.code);
  const nodes = new Map(logical.nodes.map((node) => [node.id, node]));
  const callsOfSteps = new Map(state.calls.valueSeq().map((call) => [call.step, call]));
  const isTask = program.kind === "tasks";
  const results = [...state.recentOutcomes].flatMap(([key, outcome]) => {
    const call = isTask ? callsOfSteps.get(key) : state.calls.get(key.slice(key.lastIndexOf("#") + 1));
    const node = nodes.get((isTask ? key : call?.node) ?? "");
    return node && outcome.kind === "value"
      ? [{ key, node, args: call?.args ?? {}, value: outcome.value }]
      : [];
  });
  return latestOfEachNode(results).map(({ key, node, args, value }) => {
    const reached = descendants(plan, [node.id]);
    const name = isTask ? `task ${JSON.stringify(key)}` : `${node.tool} at line ${node.range?.start.line}`;
    const dependants = steps.filter(({ id }) => id !== node.id && reached.has(id));
    const readers = dependants.filter(({ calls }) => calls.some(({ effect }) => effect === "read"));
    const fed = descendants(
      plan,
      readers.map(({ id }) => id),
    );
    const afterRead = dependants.filter(({ id }) => fed.has(id));
    return { name, node, args, value, dependants, afterRead };
  });
}
