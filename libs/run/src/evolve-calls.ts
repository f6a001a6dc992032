import type { EventOf, Verdict } from "@reprise/contracts";
import { type JsonObject, sameJson } from "@reprise/util/json";
import { type CallState, grantKey, type RunState } from "./state.ts";
import { withUsed } from "./used-capabilities.ts";

export function changeCall(state: RunState, id: string, change: Partial<CallState>): RunState {
  const call = state.calls.get(id);
  return call ? { ...state, calls: state.calls.set(id, { ...call, ...change }) } : state;
}

/** Replaces a call's arguments, and remembers what the program asked for. */
export function editCall(state: RunState, id: string, args: JsonObject): RunState {
  const call = state.calls.get(id);
  if (!call) return state;
  const requestedArgs = call.requestedArgs ?? call.args;
  const isEdited = !sameJson(args, requestedArgs);
  return {
    ...changeCall(state, id, { args, requestedArgs: isEdited ? requestedArgs : undefined }),
    editedCalls: isEdited ? state.editedCalls.add(id) : state.editedCalls.delete(id),
  };
}

// A denied call is settled in the same batch; until then it is as unsendable as one that waits for a person.
const phaseUnder = (verdict: Verdict): "ready" | "gated" => (verdict === "allow" ? "ready" : "gated");

function useGrant({ grants }: RunState, call?: Pick<CallState, "tool" | "toolDigest">): RunState["grants"] {
  return call ? grants.update(grantKey(call), 1, (left) => left - 1) : grants;
}

export function requestCall(state: RunState, event: EventOf<"call.requested">): RunState {
  const { type: _type, at: _at, call: id, signature, ...request } = event;
  const call: CallState = { ...request, id, phase: event.granted ? "ready" : phaseUnder(event.verdict) };
  return {
    ...state,
    signatures: event.origin === "undo" ? state.signatures : state.signatures.set(id, signature),
    undos: event.origin === "undo" ? state.undos.pop() : state.undos,
    calls: state.calls.set(id, call),
    openCalls: state.openCalls.add(id),
    openWrites: event.effect === "read" ? state.openWrites : state.openWrites.add(id),
    partlyChecked: event.partlyChecked
      ? state.partlyChecked.set(event.tool, event.partlyChecked)
      : state.partlyChecked,
    grants: event.granted ? useGrant(state, event) : state.grants,
  };
}

export function reviewCall(state: RunState, event: EventOf<"call.reviewed">): RunState {
  const {
    call: id,
    effect,
    verdict,
    rule,
    toolDigest,
    declaresWrite,
    reason,
    changes,
    granted = false,
  } = event;
  return {
    ...changeCall(state, id, {
      ...(event.tool !== undefined && { tool: event.tool }),
      effect,
      verdict,
      rule,
      toolDigest,
      declaresWrite,
      reason,
      ...(changes && { changes }),
      granted,
      coveredBy: undefined,
      phase: granted ? "ready" : phaseUnder(verdict),
    }),
    grants: granted ? useGrant(state, state.calls.get(id)) : state.grants,
    openWrites: effect === "read" ? state.openWrites.delete(id) : state.openWrites.add(id),
  };
}

/** Settles a tool call, a question, or a capability call that runs no code. */
export function settleCall(state: RunState, event: EventOf<"call.settled">): RunState {
  const { call: id, outcome, from, durationMs } = event;
  const call = state.calls.get(id);
  // In a task list the steps' own outcomes are what a checkpoint shows.
  const isShown = call !== undefined && call.step === undefined;
  return {
    ...changeCall(state, id, { phase: "settled", outcome, from, durationMs }),
    openCalls: state.openCalls.delete(id),
    openWrites: state.openWrites.delete(id),
    questions: state.questions.delete(id),
    wantedCapabilities: state.wantedCapabilities.delete(id),
    usedCapabilities: withUsed(state.usedCapabilities, event.capability),
    recentOutcomes: isShown ? state.recentOutcomes.set(`${call.tool} #${id}`, outcome) : state.recentOutcomes,
  };
}
