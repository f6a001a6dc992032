// The decisions that a run puts to people and agents.
import { type Audience, type Decision, nameOf, type Question } from "@reprise/contracts";
import {
  callsAhead,
  type CallState,
  nextDecisionId,
  shortenOutcome,
  type RunState,
  showCall,
  unaskedTrigger,
} from "@reprise/run";
import type { JsonObject } from "@reprise/util/json";
import type { NewEvent } from "../journal/journal-writer.ts";
import { differencesFromPreview } from "../preview/differences.ts";
import { likeThis, ruleNote } from "./rule-notes.ts";
import { forkNote, gatedReadNote, listed, warningsFor } from "../writes/warnings.ts";

const RESULTS_MAX = 20;
const AGENT_WAIT_MS = 30_000;
const WHOLE_RESULT = { type: "object", properties: { content: { type: "array" } }, required: ["content"] };

export type DecisionContent = Omit<Decision, "id" | "expiresAt">;

function undoingOf({ outcome, calls }: RunState, content: DecisionContent): Pick<Decision, "undoing"> {
  const isUndo = content.calls?.some(({ id }) => calls.get(id)?.origin === "undo");
  if (!isUndo || !outcome || outcome.status === "completed") return {};
  return { undoing: { status: outcome.status, message: outcome.error.message } };
}

export function decisionOpenedEvent(state: RunState, content: DecisionContent, expiresAt: number): NewEvent {
  const context = { requester: nameOf(state.submission.by), ...undoingOf(state, content) };
  return {
    type: "decision.opened",
    decision: { id: nextDecisionId(state), ...content, ...context, expiresAt },
  };
}

export function approvalDecision(state: RunState, calls: readonly CallState[]): DecisionContent {
  const warnings = calls.flatMap((call) => warningsFor(state, call));
  const changes = calls.flatMap((call) => call.changes ?? []);
  const unexpected = differencesFromPreview(state, calls);
  const differences = unexpected.flatMap(({ difference }) => difference ?? []);
  const reason = [
    ...new Set(unexpected.map(({ message }) => message)),
    listed([...new Set(calls.flatMap((call) => call.reason ?? []))], " "),
    listed([...new Set(warnings.map(({ message }) => message))], " "),
    listed([...new Set(calls.flatMap(ruleNote))], " "),
    forkNote(state),
    ...new Set(calls.map((call) => gatedReadNote(state, call))),
    ...new Set(calls.map((call) => call.partlyChecked)),
  ];
  return {
    kind: "approval",
    audience: "person",
    calls: calls.map(showCall),
    upcoming: callsAhead(state, ({ verdict }) => verdict === "ask"),
    reason: reason.filter(Boolean).join(" ") || undefined,
    ...(warnings.length > 0 && { warnings: [...new Set(warnings.map(({ id }) => id))] }),
    ...(changes.length > 0 && { changes }),
    ...likeThis(calls),
    ...(differences.length > 0 && { differences }),
  };
}

export function inDoubtDecision(call: CallState, outputSchema: JsonObject | undefined): DecisionContent {
  const schema = call.raw ? WHOLE_RESULT : outputSchema;
  const { reason, sentAt } = call;
  return { kind: "in_doubt", audience: "person", calls: [showCall(call)], reason, sentAt, schema };
}

export function repeatDecision(calls: readonly CallState[]): DecisionContent {
  const repeats = calls.flatMap(({ repeat }) => repeat ?? []);
  return {
    kind: "repeat",
    audience: "agent",
    calls: calls.map(showCall),
    repeats: repeats.map(({ write }) => write),
    reason: listed([...new Set(repeats.map(({ reason }) => reason))], " "),
  };
}

export function questionDecision(call: string, audience: Audience, question: Question): DecisionContent {
  return { kind: "question", audience, ...question, askedBy: call };
}

/** Nothing, if the run's mode asks nobody before this layer. A guiding agent has nothing to see before the first. */
export function checkpointDecision(state: RunState, index: number, now: number): DecisionContent | undefined {
  const { mode, checkpointModel, agentWaitMs = AGENT_WAIT_MS } = state.submission.options;
  if (mode === "auto" || (mode === "guided" && index === 0)) return undefined;
  const tasks = state.plans.at(-1)?.physical.layers[index] ?? [];
  const results = Object.fromEntries(state.recentOutcomes.takeLast(RESULTS_MAX).map(shortenOutcome));
  return {
    kind: "checkpoint",
    audience: mode === "guided" ? "agent" : "person",
    layer: { index, tasks, results },
    reason: unaskedTrigger(state)?.message,
    model: checkpointModel === undefined ? undefined : { name: checkpointModel, askAt: now + agentWaitMs },
  };
}
