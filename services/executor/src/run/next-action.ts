// What a run does next once its program is idle. Pure: the caller performs the action and asks again.
import type { CallOutcome } from "@reprise/contracts";
import { type CallState, maySend, type RunState } from "@reprise/run";
import type { NewEvent } from "../journal/journal-writer.ts";
import { MAIN, splitCallId } from "../program/inputs.ts";
import { checkpointDecision, type DecisionContent, questionDecision } from "./decisions.ts";

export type Action =
  | { readonly kind: "record"; readonly event: NewEvent }
  | { readonly kind: "decide"; readonly content: DecisionContent };

export type CallAction = Action | { readonly kind: "send" | "gate" | "doubt" | "ask_repeat" | "reuse" };

export interface ProgramStatus {
  readonly heldAt: number | undefined;
  outcomeOf(instanceId: string): CallOutcome | undefined;
}

const record = (event: NewEvent): Action => ({ kind: "record", event });

const INTERRUPTED =
  "Its executor stopped after the call was cleared to leave and before an outcome was recorded.";

const NEVER_SETTLES = "The program can never finish: it awaits a promise that nothing is left to settle.";

/** For an open call that is not in flight. */
export function callAction(state: RunState, call: CallState): CallAction | undefined {
  const mayAsk = call.decision === undefined && (!state.outcome || call.origin === "undo");
  switch (call.phase) {
    case "gated":
      return mayAsk ? { kind: "gate" } : undefined;
    case "repeating":
      return mayAsk ? { kind: "ask_repeat" } : undefined;
    case "reusing":
      return state.outcome ? undefined : { kind: "reuse" };
    case "ready":
      return maySend(state, call) ? { kind: "send" } : undefined;
    case "sent":
      if (call.effect === "idempotent" && state.isPaused) return undefined;
      if (call.effect === "idempotent" && maySend(state, call)) return { kind: "send" };
      return record({ type: "call.doubted", call: call.id, reason: INTERRUPTED });
    case "doubted":
      return mayAsk ? { kind: "doubt" } : undefined;
    case "decided":
      return (
        call.outcome &&
        record({ type: "call.settled", call: call.id, outcome: call.outcome, from: call.from })
      );
    case "settled":
      return undefined;
  }
}

export function questionActions(state: RunState): Action[] {
  return [...state.questions].flatMap(([call, { audience, question, decision, outcome }]): Action[] => {
    if (outcome) return [record({ type: "call.settled", call, outcome })];
    return decision === undefined
      ? [{ kind: "decide", content: questionDecision(call, audience, question) }]
      : [];
  });
}

function hasOpenCalls(state: RunState, instanceId: string): boolean {
  const isOwn = (id: string): boolean => splitCallId(id).instanceId === instanceId;
  return state.openCalls.some(isOwn) || state.wantedCapabilities.keySeq().some(isOwn);
}

function isStuck(state: RunState, instanceId: string): boolean {
  const isOwn = (_value: unknown, id: string): boolean => splitCallId(id).instanceId === instanceId;
  return (
    !hasOpenCalls(state, instanceId) && !state.timers.pending.some(isOwn) && !state.questions.some(isOwn)
  );
}

/** A capability is a call like any other, so its timers and questions are waited for. */
function isCapabilityUnderWay(state: RunState): boolean {
  const isOpen = state.capabilities.some(
    ({ hasEnded }, id) => !hasEnded && splitCallId(id).instanceId === MAIN,
  );
  return isOpen && !isStuck(state, MAIN);
}

function injectionAction(state: RunState, program: ProgramStatus, id: string): Action | undefined {
  if (!state.injections.get(id)?.isStarted) return record({ type: "injection.started", id });
  const stuck: CallOutcome = { kind: "error", error: { name: "Error", message: NEVER_SETTLES } };
  const outcome = program.outcomeOf(id) ?? (isStuck(state, id) ? stuck : undefined);
  return outcome && !hasOpenCalls(state, id) ? record({ type: "injection.ended", id, outcome }) : undefined;
}

function holdAction(state: RunState, layer: number, now: number): Action | undefined {
  if (state.openDecisions.some(({ kind }) => kind === "checkpoint")) return undefined;
  const content = state.approvedLayer === layer ? undefined : checkpointDecision(state, layer, now);
  return content ? { kind: "decide", content } : record({ type: "layer.entered", layer });
}

/** One at a time, since the callback of one may clear the next. */
function timerAction(state: RunState, now: number): Action | undefined {
  const { next } = state.timers;
  return next && next.dueAt <= now ? record({ type: "timer.fired", call: next.call }) : undefined;
}

/** For a run that has no outcome yet. */
export function programAction(
  state: RunState,
  program: ProgramStatus,
  now: number,
  waitsForTimers: () => boolean | undefined = () => false,
): Action | undefined {
  if (state.isPaused) return undefined;
  const outcome = program.outcomeOf(MAIN);
  // Calls that were left un-awaited are finished first. Questions that were left are dropped.
  const hasFinished = outcome?.kind === "value" && !hasOpenCalls(state, MAIN) && !isCapabilityUnderWay(state);
  const injection = state.injections.keySeq().first();

  if (injection !== undefined && (hasFinished || program.heldAt !== undefined)) {
    return injectionAction(state, program, injection) ?? timerAction(state, now);
  }
  if (hasFinished) {
    const waits = waitsForTimers();
    if (waits !== false) return waits && timerAction(state, now);
    return record({ type: "run.concluded", outcome: { status: "completed", result: outcome.value } });
  }
  if (program.heldAt !== undefined) return holdAction(state, program.heldAt, now) ?? timerAction(state, now);
  if (isStuck(state, MAIN)) {
    const error = { name: "Error", message: NEVER_SETTLES };
    return record({ type: "run.concluded", outcome: { status: "failed", error } });
  }
  return timerAction(state, now);
}
