import type { EventOf, RunEvent } from "@reprise/contracts";
import { changeCall, requestCall, reviewCall, settleCall } from "./evolve-calls.ts";
import { acceptCommand, endInjection } from "./evolve-commands.ts";
import { conclude, openDecision, resolveDecision, withdrawDecision } from "./evolve-decisions.ts";
import { approvePreview, matchCall } from "./evolve-previews.ts";
import { evolveProgress } from "./evolve-progress.ts";
import { continueRun, holdRepeat, takeOverCall } from "./evolve-repeats.ts";
import { initialState, type RunState } from "./state.ts";
import { addTimer, removeTimer } from "./timers.ts";
import { withUsed } from "./used-capabilities.ts";

/** Events after which a waiting run is still waiting. */
const LEAVES_WAITING: ReadonlySet<RunEvent["type"]> = new Set([
  "run.waiting",
  "run.claimed",
  "run.released",
  "reads.unused",
  "decision.announced",
  "command.refused",
]);

/** A fork inherits results, but no permission, no pause and no duty to undo: those stay with the original. */
function fork(state: RunState, { at, laterWrites, laterUndos }: EventOf<"run.forked">): RunState {
  const openedAt = (id: string): number => state.decisions.get(id)?.at ?? at;
  const openDecisions = state.openDecisions.map((decision) => ({
    ...decision,
    expiresAt: decision.expiresAt + Math.max(0, at - openedAt(decision.id)),
  }));
  const regated = state.openCalls.reduce((before, id) => {
    const call = state.calls.get(id);
    const next = changeCall(before, id, { changes: undefined });
    if (call?.phase !== "ready") return next;
    if (call.wasSent) return changeCall(next, id, { phase: "doubted" });
    return call.verdict === "ask"
      ? changeCall(next, id, { phase: "gated", granted: false, coveredBy: undefined })
      : next;
  }, state);
  return {
    ...regated,
    laterWrites,
    laterUndos,
    openDecisions,
    referrals: state.referrals.removeAll(openDecisions.keys()),
    isPaused: false,
    acceptedWarnings: state.acceptedWarnings.clear(),
    grants: state.grants.clear(),
    approvedPreview: undefined,
    undos: state.undos.clear(),
    registeredUndos: state.registeredUndos.clear(),
  };
}

function remember(state: RunState, { call, signature }: { call: string; signature: string }): RunState {
  return { ...state, signatures: state.signatures.set(call, signature) };
}

type RequestEvent = Extract<RunEvent, { type: `${"question" | "capability" | "timer" | "undo"}.${string}` }>;

function evolveRequest(state: RunState, event: RequestEvent): RunState {
  const { call } = event;
  switch (event.type) {
    case "question.asked": {
      const { audience, question } = event;
      return { ...remember(state, event), questions: state.questions.set(call, { audience, question }) };
    }
    case "capability.requested":
      return {
        ...remember(state, event),
        wantedCapabilities: state.wantedCapabilities.set(call, event),
      };
    case "capability.pinned":
      return {
        ...state,
        wantedCapabilities: state.wantedCapabilities.delete(call),
        usedCapabilities: withUsed(state.usedCapabilities, event),
        capabilities: state.capabilities.set(call, {
          name: event.name,
          version: event.version,
          within: state.wantedCapabilities.get(call)?.within,
        }),
      };
    case "capability.ended":
      return {
        ...state,
        capabilities: state.capabilities.update(
          call,
          (it) => it && { ...it, hasEnded: true, hasThrown: event.outcome.kind === "error" },
        ),
      };
    case "timer.set":
      return { ...remember(state, event), timers: addTimer(state.timers, event) };
    case "timer.fired":
    case "timer.cleared":
      return { ...state, timers: removeTimer(state.timers, call) };
    case "undo.registered":
      // One that is found after the outcome is no request that a replay must repeat.
      return {
        ...(state.outcome ? state : remember(state, event)),
        undos: state.undos.push(event),
        registeredUndos: state.registeredUndos.push({ ...event, callsBefore: state.calls.size }),
      };
  }
}

type SteeringEvent = Extract<
  RunEvent,
  { type: `${"decision" | "command" | "injection" | "plan"}.${string}` }
>;

function evolveSteering(state: RunState, event: SteeringEvent): RunState {
  switch (event.type) {
    case "decision.opened":
      return openDecision(state, event);
    case "decision.announced":
      return { ...state, announced: state.announced.add(event.decision) };
    case "decision.referred":
      return { ...state, referrals: state.referrals.set(event.decision, event.at) };
    case "plan.proposed":
      return { ...state, proposal: event.proposal, proposedFor: state.proposedFor.union(event.requirements) };
    case "decision.resolved":
      return resolveDecision(state, event);
    case "decision.withdrawn":
      return withdrawDecision(state, event);
    case "command.accepted":
      return acceptCommand(state, event);
    case "command.refused":
      return {
        ...state,
        commands: state.commands.set(event.id, { command: event.command, refusal: event.refusal }),
      };
    case "injection.started":
      return {
        ...state,
        injections: state.injections.update(event.id, (it) => it && { ...it, isStarted: true }),
      };
    case "injection.ended":
      return endInjection(state, event);
  }
}

function apply(state: RunState, event: RunEvent): RunState {
  switch (event.type) {
    case "run.submitted":
      return initialState(event.submission);
    case "run.forked":
      return fork(state, event);
    case "fork.updated":
      return { ...state, laterWrites: event.laterWrites, laterUndos: event.laterUndos };
    case "run.continued":
      return continueRun(state, event);
    case "run.planned":
      return { ...state, plans: [event.plan], scope: event.scope, runtime: event.runtime };
    case "run.claimed":
      return { ...state, epoch: event.epoch, claim: { executor: event.executor, lease: event.lease } };
    case "run.renewed":
    case "run.cached":
    case "call.rechecked":
      return state;
    case "run.started":
      return { ...state, seed: event.seed, startedAt: event.at };
    case "run.waiting":
      return { ...state, isWaiting: true };
    case "run.released":
      return { ...state, claim: undefined, counts: event.counts };
    case "run.concluded":
      return state.outcome
        ? state
        : { ...conclude(state, event.outcome), finishesWrites: event.finishesWrites };
    case "run.ended":
      return { ...state, endedAt: event.at, counts: event.counts };
    case "call.requested":
      return requestCall(state, event);
    case "call.reviewed":
      return reviewCall(state, event);
    case "call.matched":
      return matchCall(state, event);
    case "preview.approved":
      return approvePreview(state, event);
    case "call.repeating":
      return holdRepeat(state, event);
    case "call.taken_over":
      return takeOverCall(state, event);
    case "call.sent":
      return changeCall(state, event.call, { phase: "sent", wasSent: true, sentAt: event.at });
    case "call.doubted":
      return changeCall(state, event.call, { phase: "doubted", reason: event.reason });
    case "call.settled":
      return settleCall(state, event);
    case "reads.unused":
      return { ...state, unusedReads: state.unusedReads.concat(event.reads) };
    case "decision.opened":
    case "decision.announced":
    case "decision.referred":
    case "plan.proposed":
    case "decision.resolved":
    case "decision.withdrawn":
    case "command.accepted":
    case "command.refused":
    case "injection.started":
    case "injection.ended":
      return evolveSteering(state, event);
    case "log.written":
    case "task.started":
    case "task.finished":
    case "layer.finished":
    case "layer.entered":
    case "step.started":
    case "step.ended":
      return evolveProgress(state, event);
    default:
      return evolveRequest(state, event);
  }
}

export function evolve(state: RunState, event: RunEvent): RunState {
  const next = apply(state, event);
  return {
    ...next,
    updatedAt: event.at,
    isWaiting: next.isWaiting && LEAVES_WAITING.has(event.type),
    stalledClaims: event.type === "run.claimed" ? state.stalledClaims + 1 : 0,
  };
}

/** The state that a whole journal gives. */
export function foldRun(events: readonly RunEvent[]): RunState {
  const [first] = events;
  if (first?.type !== "run.submitted") throw new Error("A journal must begin with run.submitted.");
  return events.reduce(evolve, initialState(first.submission));
}
