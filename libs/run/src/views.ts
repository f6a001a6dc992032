import {
  type CallStatus,
  nameOf,
  type RunStatus,
  type RunView,
  type ShownCall,
  type StateView,
} from "@reprise/contracts";
import type { Json, JsonObject } from "@reprise/util/json";
import { continuationView } from "./earlier-writes.ts";
import { statusBeforeUndos } from "./call-status.ts";
import { changesOf } from "./changes.ts";
import { modelAnswersOf } from "./model-checkpoints.ts";
import { shorten, shortenObject, shortenOutcome } from "./shorten.ts";
import { shownDecision } from "./pending-decisions.ts";
import type { CallState, DecisionState, RunState } from "./state.ts";
import { taskListOf } from "./steering.ts";

const ITEMS_SHOWN_MAX = 50;
const CONTEXT_CHARS_MAX = 20_000;

export function statusOf(state: RunState): RunStatus {
  if (state.endedAt !== undefined && state.outcome) return state.outcome.status;
  return state.isWaiting ? "waiting" : "running";
}

export function endsAsOf({ outcome, endedAt }: RunState): RunView["endsAs"] {
  return endedAt === undefined && outcome?.status !== "completed" ? outcome?.status : undefined;
}

export function showCall(call: CallState): ShownCall {
  const { id, tool, args, line, toolDigest, declaresWrite, requestedArgs } = call;
  const askedByRule = (call.verdict === "ask" && call.rule !== undefined) || undefined;
  return { id, tool, args, line, toolDigest, declaresWrite, askedByRule, requestedArgs };
}

function editedCallsOf({ editedCalls, calls }: RunState): NonNullable<RunView["editedCalls"]> {
  return [...editedCalls].flatMap((id) => {
    const call = calls.get(id);
    return call?.requestedArgs ? [{ ...showCall(call), requestedArgs: call.requestedArgs }] : [];
  });
}

const unlessEmpty = <Item>(items: Item[]): Item[] | undefined => (items.length > 0 ? items : undefined);

function stepValues(state: RunState): JsonObject {
  return Object.fromEntries(
    [...state.steps].flatMap(([id, step]) => (step.kind === "value" ? [[id, step.value] as const] : [])),
  );
}

function looseEnds(state: RunState): Partial<RunView> {
  const writes = [...state.calls.values()].filter(({ effect }) => effect !== "read");
  const withStatus = (status: CallStatus): CallState[] =>
    writes.filter((call) => statusBeforeUndos(state, call) === status);
  // The program was told of those that were refused.
  const left = withStatus("never_sent").filter(({ id }) => state.openWrites.has(id));
  return {
    unsentWrites: unlessEmpty(left.map(showCall)),
    doubtfulWrites: unlessEmpty(withStatus("in_doubt").map(showCall)),
  };
}

/** What a run that did not complete still has to show. */
function remains(state: RunState): Partial<RunView> {
  const calls = [...state.calls.values()];
  const results = calls.flatMap(({ id, tool, origin, outcome }) =>
    outcome?.kind === "value" && origin !== "undo" ? [{ call: id, tool, value: outcome.value }] : [],
  );
  const undos = calls
    .filter((call) => call.origin === "undo")
    .map((call) => ({
      ...showCall(call),
      error: call.outcome?.kind === "error" ? call.outcome.error : undefined,
    }));
  return {
    result: taskListOf(state) && state.plans.length > 0 ? stepValues(state) : undefined,
    results: unlessEmpty(results.slice(-ITEMS_SHOWN_MAX).map((it) => ({ ...it, value: shorten(it.value) }))),
    undos: unlessEmpty(undos),
  };
}

function ending(state: RunState): Partial<RunView> {
  const { outcome, endedAt } = state;
  if (!outcome) return {};
  if (endedAt === undefined)
    return outcome.status === "completed" ? {} : { endsAs: endsAsOf(state), error: outcome.error };
  const rest =
    outcome.status === "completed" ? { result: outcome.result } : { error: outcome.error, ...remains(state) };
  return { ...rest, ...looseEnds(state), endedAt };
}

export function viewOf(state: RunState): RunView {
  const { run, at, intent, forkOf } = state.submission;
  return {
    id: run,
    status: statusOf(state),
    ...ending(state),
    changes: changesOf(state),
    logs: state.logs.toArray(),
    pending: [...state.openDecisions.values()].map((open) => shownDecision(state, open)),
    intent,
    createdAt: at,
    paused: state.isPaused || undefined,
    planVersion: state.plans.length || undefined,
    capabilities: unlessEmpty([...state.usedCapabilities]),
    editedCalls: unlessEmpty(editedCallsOf(state)),
    warnings: unlessEmpty([...state.partlyChecked.values()]),
    proposal: state.proposal,
    modelAnswers: unlessEmpty(modelAnswersOf(state)),
    ...continuationView(state),
    forkOf: forkOf && {
      ...forkOf,
      laterWrites: [...(state.laterWrites ?? [])],
      laterUndos: unlessEmpty([...(state.laterUndos ?? [])]),
    },
  };
}

function showDecision(known: DecisionState): Json {
  const { id, kind, audience } = known.decision;
  const shown = { id, kind, audience, status: known.status };
  if (known.status === "open") return shown;
  if (known.status === "withdrawn") return { ...shown, reason: known.reason };
  const { action, value = null, reason = null } = known.answer;
  const by = known.by ? { by: known.by.id, byName: nameOf(known.by) } : { by: null, byName: null };
  return { ...shown, action, value: shorten(value), reason, ...by, at: known.at };
}

function showTasks(state: RunState): Json[] {
  if (!taskListOf(state)) {
    return [...state.tasks.takeLast(ITEMS_SHOWN_MAX)].map(([id, { runningSince, durationMs }]) => ({
      id,
      status: runningSince === undefined ? "finished" : "running",
      durationMs,
    }));
  }
  return [...state.steps.takeLast(ITEMS_SHOWN_MAX)].map(([id, step]): Json => {
    if (step.kind === "running" || step.kind === "skipped") return { id, status: step.kind };
    return { id, status: step.kind === "value" ? "finished" : "failed", result: shortenOutcome(step) };
  });
}

export function stateViewOf(state: RunState): StateView {
  return {
    messages: [...state.messages.takeLast(ITEMS_SHOWN_MAX)].map((message) => shorten(message)),
    tasks: showTasks(state),
    decisions: [...state.decisions.takeLast(ITEMS_SHOWN_MAX).values()].map(showDecision),
    context: shortenObject(state.context, CONTEXT_CHARS_MAX),
  };
}
