// What a run does next once its program is idle. Pure: the holder records the move and asks again.
import type { CallOutcome } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { maySend } from "../calls/sender.ts";
import { MAIN, splitCallId } from "../guest/inputs.ts";
import type { Draft } from "./journal-writer.ts";
import { checkpoint, type DecisionContent, questionFrom } from "./open-decisions.ts";

export type Move =
  | { readonly kind: "record"; readonly event: Draft }
  | { readonly kind: "decide"; readonly content: DecisionContent };

export type CallMove = Move | { readonly kind: "send" | "gate" | "doubt" };

export interface ProgramStatus {
  readonly heldAt: number | undefined;
  outcomeOf(strand: string): CallOutcome | undefined;
}

const record = (event: Draft): Move => ({ kind: "record", event });

const INTERRUPTED =
  "Its executor stopped after the call was cleared to leave and before an outcome was recorded.";

const NEVER_SETTLES = "The program can never finish: it awaits a promise that nothing is left to settle.";

/** For an open call that is not in flight. */
export function callMove(state: RunState, call: CallState): CallMove | undefined {
  const mayAsk = call.decision === undefined && (!state.outcome || call.origin === "undo");
  switch (call.phase) {
    case "gated":
      return mayAsk ? { kind: "gate" } : undefined;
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

export function questionMoves(state: RunState): Move[] {
  return [...state.questions].flatMap(([call, { audience, question, decision, outcome }]): Move[] => {
    if (outcome) return [record({ type: "call.settled", call, outcome })];
    return decision === undefined
      ? [{ kind: "decide", content: questionFrom(call, audience, question) }]
      : [];
  });
}

function hasOpenCalls(state: RunState, strand: string): boolean {
  const isOwn = (id: string): boolean => splitCallId(id).strand === strand;
  return state.openCalls.some(isOwn) || state.wantedCapabilities.keySeq().some(isOwn);
}

function isStuck(state: RunState, strand: string): boolean {
  const isOwn = (_value: unknown, id: string): boolean => splitCallId(id).strand === strand;
  return !hasOpenCalls(state, strand) && !state.timers.pending.some(isOwn) && !state.questions.some(isOwn);
}

/** A capability is a call like any other, so its timers and questions are waited for. */
function isCapabilityUnderWay(state: RunState): boolean {
  const isOpen = state.capabilities.some(({ hasEnded }, id) => !hasEnded && splitCallId(id).strand === MAIN);
  return isOpen && !isStuck(state, MAIN);
}

function injectionMove(state: RunState, program: ProgramStatus, id: string): Move | undefined {
  if (!state.injections.get(id)?.isStarted) return record({ type: "injection.started", id });
  const stuck: CallOutcome = { kind: "error", error: { name: "Error", message: NEVER_SETTLES } };
  const outcome = program.outcomeOf(id) ?? (isStuck(state, id) ? stuck : undefined);
  return outcome && !hasOpenCalls(state, id) ? record({ type: "injection.ended", id, outcome }) : undefined;
}

function holdMove(state: RunState, layer: number): Move | undefined {
  if (state.openDecisions.some(({ kind }) => kind === "checkpoint")) return undefined;
  const content = state.approvedLayer === layer ? undefined : checkpoint(state, layer);
  return content ? { kind: "decide", content } : record({ type: "layer.entered", layer });
}

/** One at a time, since the callback of one may clear the next. */
function timerMove(state: RunState, now: number): Move | undefined {
  const { next } = state.timers;
  return next && next.dueAt <= now ? record({ type: "timer.fired", call: next.call }) : undefined;
}

/** For a run that has no outcome yet. */
export function programMove(state: RunState, program: ProgramStatus, now: number): Move | undefined {
  if (state.isPaused) return undefined;
  const outcome = program.outcomeOf(MAIN);
  // Calls that were left un-awaited are finished first. Timers and questions that were left are dropped.
  const hasFinished = outcome?.kind === "value" && !hasOpenCalls(state, MAIN) && !isCapabilityUnderWay(state);
  const injection = state.injections.keySeq().first();

  if (injection !== undefined && (hasFinished || program.heldAt !== undefined)) {
    return injectionMove(state, program, injection) ?? timerMove(state, now);
  }
  if (hasFinished)
    return record({ type: "run.concluded", outcome: { status: "completed", result: outcome.value } });
  if (program.heldAt !== undefined) return holdMove(state, program.heldAt) ?? timerMove(state, now);
  if (isStuck(state, MAIN)) {
    const error = { name: "Error", message: NEVER_SETTLES };
    return record({ type: "run.concluded", outcome: { status: "failed", error } });
  }
  return timerMove(state, now);
}
