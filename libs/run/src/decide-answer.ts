import {
  type Answer,
  type Decision,
  hasRole,
  nameOf,
  type Offer,
  type Principal,
  type RunEvent,
} from "@reprise/contracts";
import { sameJson } from "@reprise/util/json";
import { previewEvents, validateLeaveOut, validateOffer } from "./decide-preview.ts";
import { accept, type Decided, refuse } from "./decided.ts";
import { needsPerson } from "./evolve-decisions.ts";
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

function passToPerson(state: RunState, decision: Decision, answer: Answer, at: number): RunEvent {
  const reason = `The agent would ${answer.action}, with a confidence of only ${answer.confidence}.`;
  return {
    type: "decision.opened",
    at,
    decision: { ...decision, id: nextDecisionId(state), audience: "person", reason },
  };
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
    return accept(resolved, passToPerson(state, decision, answer, now));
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
  return expiry === undefined || timer === undefined ? (expiry ?? timer) : Math.min(expiry, timer);
}
