import {
  type Answer,
  type Decision,
  hasRole,
  modelPrincipalId,
  nameOf,
  type Offer,
  type Principal,
  type RunEvent,
} from "@reprise/contracts";
import { sameJson } from "@reprise/util/json";
import { previewEvents, validateLeaveOut, validateOffer } from "./decide-preview.ts";
import { accept, type Decided, refuse } from "./decided.ts";
import { needsPerson } from "./evolve-decisions.ts";
import { modelDeadlineOf } from "./model-deadline.ts";
import { unaskedTrigger } from "./searches.ts";
import type { DecisionState, RunState } from "./state.ts";
import { validateAnswer } from "./validate-answer.ts";

export interface AnswerRequest {
  readonly decision: string;
  readonly answer: Answer;
  readonly by: Principal;
  /** The stored preview that the answer names. */
  readonly offer?: Offer | undefined;
}

export function nextDecisionId(state: RunState): string {
  return `d${state.decisions.size + 1}`;
}

const substance = ({ reason: _reason, ...rest }: Answer): object => rest;

function decideClosed(closed: Exclude<DecisionState, { status: "open" }>, answer: Answer): Decided {
  const { id } = closed.decision;
  if (closed.status === "withdrawn")
    return refuse("already_decided", `Decision ${id} was withdrawn: ${closed.reason}`);
  if (sameJson(substance(closed.answer), substance(answer))) return accept();
  if (!closed.by) return refuse("already_decided", `Decision ${id} expired, which counts as a rejection.`);
  return refuse(
    "already_decided",
    `${nameOf(closed.by)} has already answered decision ${id}: ${closed.answer.action}.`,
  );
}

/** Opens an agent's checkpoint again, for a person alone. */
export function passToPerson(state: RunState, checkpoint: Decision, cause: string, at: number): RunEvent {
  const { model: _model, ...decision } = checkpoint;
  const reason = [cause, unaskedTrigger(state)?.message].filter(Boolean).join(" ");
  return {
    type: "decision.opened",
    at,
    decision: { ...decision, id: nextDecisionId(state), audience: "person", reason },
  };
}

function doubtOf({ action, confidence, reason }: Answer, by: Principal, { model }: Decision): string {
  const who = model && by.id === modelPrincipalId(model.name) ? `The model ${model.name}` : "The agent";
  const doubt = `${who} would ${action}, with a confidence of only ${confidence}.`;
  return reason ? `${doubt} It says: ${JSON.stringify(reason)}` : doubt;
}

export function decideAnswer(
  state: RunState,
  { decision: id, answer, by, offer }: AnswerRequest,
  now: number,
): Decided {
  const known = state.decisions.get(id);
  if (!known) return refuse("not_found", `The run has no decision ${JSON.stringify(id)}.`);
  if (known.decision.audience === "person" && !hasRole(by, "approver")) {
    return refuse(
      "forbidden",
      `Decision ${id} is for a person with the approver role. An agent cannot answer it.`,
    );
  }
  if (known.status !== "open") return decideClosed(known, answer);

  const decision = state.openDecisions.get(id) ?? known.decision;
  if (now >= decision.expiresAt)
    return refuse("already_decided", `Decision ${id} expired, which counts as a rejection.`);
  const problem =
    validateAnswer(decision, answer) ??
    validateOffer(id, answer, offer) ??
    validateLeaveOut(decision, answer, offer);
  if (problem) return refuse("invalid_answer", problem);

  const resolved: RunEvent = { type: "decision.resolved", at: now, decision: id, answer, by };
  if (needsPerson(state, decision, answer))
    return accept(resolved, passToPerson(state, decision, doubtOf(answer, by, decision), now));
  if (answer.preview === undefined || !offer) return accept(resolved);
  return accept(resolved, ...previewEvents(state, offer, answer, now));
}

/** Rejects every decision whose time is up. */
export function decideExpiries(state: RunState, now: number): RunEvent[] {
  return [...state.openDecisions.values()]
    .filter((decision) => decision.expiresAt <= now)
    .map(({ id }) => ({ type: "decision.resolved", at: now, decision: id, answer: { action: "reject" } }));
}

/** When the run must next be looked at, if nobody decides first. */
export function nextDeadline(state: RunState): number | undefined {
  const expiry = state.openDecisions.minBy((decision) => decision.expiresAt)?.expiresAt;
  const timer = state.isPaused || state.outcome ? undefined : state.timers.next?.dueAt;
  const next = Math.min(expiry ?? Infinity, timer ?? Infinity, modelDeadlineOf(state)?.at ?? Infinity);
  return next === Infinity ? undefined : next;
}
