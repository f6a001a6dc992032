// The decisions that a run puts to people and agents.
import {
  type Audience,
  type CallState,
  type Decision,
  nextDecisionId,
  previewOutcome,
  type Question,
  type RunState,
  showCall,
} from "@reprise/contracts";
import type { Draft } from "./journal-writer.ts";

const UPCOMING_MAX = 20;
const RESULTS_MAX = 20;

export type DecisionContent = Omit<Decision, "id" | "expiresAt">;

export function opening(state: RunState, content: DecisionContent, expiresAt: number): Draft {
  return { type: "decision.opened", decision: { id: nextDecisionId(state), ...content, expiresAt } };
}

function upcomingGates(state: RunState): Decision["upcoming"] {
  const plan = state.plans.at(-1);
  if (!plan || state.outcome) return [];
  const reached = new Set([...state.calls.values()].map((call) => call.node));
  const unfinished = plan.physical.tasks.filter(({ id }) => {
    const task = state.tasks.get(id);
    return !task || task.runningSince !== undefined;
  });
  const ahead = new Set(unfinished.flatMap((task) => task.fusedFrom));
  return plan.logical.nodes
    .filter(({ id, verdict }) => verdict === "ask" && ahead.has(id) && !reached.has(id))
    .slice(0, UPCOMING_MAX)
    .map(({ tool, range }) => ({ tool, line: range?.start.line }));
}

export function approval(state: RunState, calls: readonly CallState[]): DecisionContent {
  const reason = calls.find((call) => call.reason !== undefined)?.reason;
  return {
    kind: "approval",
    audience: "person",
    calls: calls.map(showCall),
    upcoming: upcomingGates(state),
    reason,
  };
}

export function doubt(call: CallState): DecisionContent {
  return { kind: "in_doubt", audience: "person", calls: [showCall(call)], reason: call.reason };
}

export function questionFrom(call: string, audience: Audience, question: Question): DecisionContent {
  return { kind: "question", audience, ...question, askedBy: call };
}

/** Nothing, if the run's mode asks nobody before this layer. A guiding agent has nothing to see before the first. */
export function checkpoint(state: RunState, index: number): DecisionContent | undefined {
  const { mode } = state.submission.options;
  if (mode === "auto" || (mode === "guided" && index === 0)) return undefined;
  const tasks = state.plans.at(-1)?.physical.layers[index] ?? [];
  const results = Object.fromEntries(state.recentOutcomes.takeLast(RESULTS_MAX).map(previewOutcome));
  return {
    kind: "checkpoint",
    audience: mode === "guided" ? "agent" : "person",
    layer: { index, tasks, results },
  };
}
