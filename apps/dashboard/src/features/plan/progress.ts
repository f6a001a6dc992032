// How far each node and task of a plan has got, as of one state of its run.
import { type CallStatus, type LogicalNode, type PlanView, taskOfNodes } from "@reprise/contracts";
import { type CallState, callStatusesOf, countOf, type RunState } from "@reprise/run";
import type { Selection } from "./selection.ts";

/** Of several, the first here most needs attention. `unused` is a read that was fetched early and not wanted. */
const URGENCY = [
  "waiting",
  "running",
  "held",
  "in_doubt",
  "failed",
  "perhaps_undone",
  "never_sent",
  "stopped",
  "made",
  "undone",
  "done",
  "unused",
  "pending",
  "skipped",
] as const;

export type Status = (typeof URGENCY)[number];

export interface Progress {
  readonly status: Status;
  /** How often it ran, where that is known. */
  readonly count?: number;
  readonly durationMs?: number;
}

export interface PlanProgress {
  readonly nodes: ReadonlyMap<string, Progress>;
  readonly tasks: ReadonlyMap<string, Progress>;
}

const mostUrgent = (statuses: readonly Status[]): Status =>
  URGENCY.find((it) => statuses.includes(it)) ?? "pending";

/** In a task list a node has the id of its task. */
export const nodeOfCall = ({ step, node }: Pick<CallState, "step" | "node">): string | undefined =>
  step ?? node;

export function selectionOfCall(call: CallState): Selection {
  return { kind: "span", span: call.id, node: nodeOfCall(call) };
}

/** A call's status, in the terms that it shares with the rest of a plan. */
export function statusOfCall(state: RunState, { id, effect, phase }: CallState): Status {
  const status: CallStatus = callStatusesOf(state).get(id) ?? "held";
  if (status === "held" && phase !== "ready") return "waiting";
  if (status === "made" && effect === "read") return "done";
  if (status === "sent") return "running";
  return status === "dropped" ? "stopped" : status;
}

/** The journal names only the tool of a read that went unused, so the first nodes that never called it get those. */
function nodesReadInVain(plan: PlanView, state: RunState, hasCalled: (node: string) => boolean): Set<string> {
  const idle = Map.groupBy(
    plan.logical.nodes.filter(({ id }) => !hasCalled(id)),
    ({ tool }) => tool,
  );
  return new Set([...state.unusedReads].flatMap(({ tool }) => idle.get(tool)?.shift()?.id ?? []));
}

function hasThrown({ outcome }: RunState, { kind, range }: LogicalNode): boolean {
  if (outcome?.status !== "failed" || kind !== "operation" || !range) return false;
  const { line, column } = outcome.error;
  if (line === undefined || column === undefined) return false;
  const after = (place: { line: number; column: number }): number =>
    line - place.line || column - place.column;
  return after(range.start) >= 0 && after(range.end) < 0;
}

function statusOfStep(state: RunState, node: string): Status | undefined {
  const step = state.steps.get(node);
  return (
    step && ({ running: "running", value: "done", error: "failed", skipped: "skipped" } as const)[step.kind]
  );
}

/** For a node that made no call: the journal follows only its task, and counts nodes when the run is let go. */
function statusOfCode(state: RunState, node: LogicalNode, task: string | undefined): Status {
  const timing = task === undefined ? undefined : state.tasks.get(task);
  const isRunning = timing?.runningSince !== undefined;
  if (timing && hasThrown(state, node)) return "failed";
  if (state.endedAt !== undefined) {
    if (countOf(state, node.id) === 0) return "skipped";
    return isRunning ? "stopped" : "done";
  }
  if (!timing || node.kind === "tool") return "pending";
  if (!isRunning) return "done";
  return node.kind === "question" && !state.questions.isEmpty() ? "waiting" : "running";
}

/** `timeOf` gives how long a call was in flight. A node that made several calls has their total. */
export function progressOf(
  plan: PlanView,
  state: RunState,
  timeOf: (call: string) => number | undefined,
): PlanProgress {
  const hasEnded = state.endedAt !== undefined;
  const taskOf = taskOfNodes(plan);
  const callsOf = Map.groupBy(state.calls.values(), nodeOfCall);
  const readInVain = nodesReadInVain(plan, state, (node) => callsOf.has(node));
  const ofNode = (node: LogicalNode): Progress => {
    const calls = callsOf.get(node.id) ?? [];
    const ofCalls = calls.length > 0 ? mostUrgent(calls.map((call) => statusOfCall(state, call))) : undefined;
    const ofStep = statusOfStep(state, node.id);
    // A step of code goes on between its calls, and can fail after them.
    const known = node.kind === "tool" || ofCalls === "waiting" ? (ofCalls ?? ofStep) : (ofStep ?? ofCalls);
    const status =
      known ?? (readInVain.has(node.id) ? "unused" : statusOfCode(state, node, taskOf.get(node.id)));
    const times = calls.flatMap(({ id }) => timeOf(id) ?? []);
    return {
      status: hasEnded && status === "running" ? "stopped" : status,
      count: node.kind === "tool" ? calls.length : countOf(state, node.id),
      durationMs: times.length > 0 ? times.reduce((sum, ms) => sum + ms) : undefined,
    };
  };
  const nodes = new Map(plan.logical.nodes.map((node) => [node.id, ofNode(node)]));
  const membersOf = Map.groupBy(nodes, ([id]) => taskOf.get(id));
  const callsIn = Map.groupBy(state.calls.values(), (call) => taskOf.get(nodeOfCall(call) ?? ""));

  const tasks = plan.physical.tasks.map(({ id, kind, fusedFrom }): [string, Progress] => {
    const members = (membersOf.get(id) ?? []).map(([, progress]) => progress);
    const status = mostUrgent(members.map((member) => member.status));
    const timing = state.tasks.get(id);
    const own = timing?.runningSince === undefined ? timing?.durationMs : undefined;
    const ofCall = kind === "call" ? nodes.get(fusedFrom[0] ?? "") : undefined;
    // A task spans its wait for approval, and misses the time of a read that was fetched early.
    if (ofCall?.count) return [id, { ...ofCall, status }];
    const calls = callsIn.get(id) ?? [];
    const durationMs = own && calls.reduce((longest, call) => Math.max(longest, timeOf(call.id) ?? 0), own);
    return [id, { status, count: fusedFrom.length === 1 ? calls.length : undefined, durationMs }];
  });
  return { nodes, tasks: new Map(tasks) };
}
