// The decisions that a run puts to people and agents.
import {
  type Audience,
  callsAhead,
  type CallState,
  type Decision,
  nextDecisionId,
  previewOutcome,
  type Question,
  type RunState,
  showCall,
} from "@reprise/contracts";
import type { Draft } from "./journal-writer.ts";

const RESULTS_MAX = 20;

export type DecisionContent = Omit<Decision, "id" | "expiresAt">;

export function opening(state: RunState, content: DecisionContent, expiresAt: number): Draft {
  return { type: "decision.opened", decision: { id: nextDecisionId(state), ...content, expiresAt } };
}

export function approval(state: RunState, calls: readonly CallState[]): DecisionContent {
  const reason = calls.find((call) => call.reason !== undefined)?.reason;
  return {
    kind: "approval",
    audience: "person",
    calls: calls.map(showCall),
    upcoming: callsAhead(state, ({ verdict }) => verdict === "ask"),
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
