// How far each node and task of a plan has got, as of one state of its run.
import { type LogicalNode, type PlanView, taskOfNodes } from "@reprise/contracts";
import { type CallState, countOf, type RunState } from "@reprise/run";

export type Status = "pending" | "running" | "waiting" | "done" | "failed" | "skipped" | "stopped";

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

/** Of several, the one that most needs attention. */
const URGENCY: readonly Status[] = ["waiting", "running", "failed", "stopped", "done", "pending", "skipped"];
const mostUrgent = (statuses: readonly Status[]): Status =>
  URGENCY.find((it) => statuses.includes(it)) ?? "pending";

/** In a task list a node has the id of its task. */
export const nodeOfCall = ({ step, node }: Pick<CallState, "step" | "node">): string | undefined =>
  step ?? node;

export function statusOfCall({ outcome, phase }: CallState, hasEnded: boolean): Status {
  if (outcome) return outcome.kind === "value" ? "done" : "failed";
  if (hasEnded) return "stopped";
  return phase === "gated" || phase === "repeating" || phase === "doubted" ? "waiting" : "running";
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
  const ofNode = (node: LogicalNode): Progress => {
    const calls = callsOf.get(node.id) ?? [];
    const ofCalls =
      calls.length > 0 ? mostUrgent(calls.map((call) => statusOfCall(call, hasEnded))) : undefined;
    const known = ofCalls === "waiting" ? ofCalls : (statusOfStep(state, node.id) ?? ofCalls);
    const status = known ?? statusOfCode(state, node, taskOf.get(node.id));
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
