// How a run's calls are paired with the writes of earlier runs.
import type { Answer, CallOutcome, Decision, EventOf } from "@reprise/contracts";
import { earlierWriteId } from "./earlier-writes.ts";
import { changeCall, editCall } from "./evolve-calls.ts";
import { type CallState, grantKey, type Pairing, type RunState } from "./state.ts";

export function continueRun(state: RunState, event: EventOf<"run.continued">): RunState {
  const { run, seed, writes, laterWrites, laterUndos = [] } = event;
  return {
    ...state,
    continuedRuns: state.continuedRuns.push(run),
    inheritedSeed: state.inheritedSeed ?? seed,
    earlierWrites: state.earlierWrites.merge(writes.map((write) => [earlierWriteId(write), write] as const)),
    ...(laterWrites && {
      laterWrites: [...(state.laterWrites ?? []), ...laterWrites],
      laterUndos: [...(state.laterUndos ?? []), ...laterUndos],
    }),
  };
}

export function holdRepeat(state: RunState, { call, repeat }: EventOf<"call.repeating">): RunState {
  return {
    ...changeCall(state, call, { phase: "repeating", repeat }),
    pairings: state.pairings.set(earlierWriteId(repeat.write), "asked"),
  };
}

/** The call's outcome, or its doubt, follows in the same batch. */
export function takeOverCall(state: RunState, event: EventOf<"call.taken_over">): RunState {
  const call = state.calls.get(event.call);
  const write = state.earlierWrites.get(event.write);
  if (!call || !write) return state;
  const edited = write.requestedArgs ? editCall(state, call.id, write.args) : state;
  return {
    ...changeCall(edited, call.id, { takenOver: write, wasSent: write.status === "in_doubt" }),
    pairings: state.pairings.set(event.write, "taken"),
    resolvedWrites: write.wasResolved ? state.resolvedWrites.push(call.id) : state.resolvedWrites,
    // It does not leave, so it uses up no grant.
    grants: call.granted ? state.grants.update(grantKey(call), 0, (left) => left + 1) : state.grants,
  };
}

function resend({ verdict, granted, coveredBy, repeat }: CallState): Partial<CallState> {
  // Only a person may send again what is in doubt.
  if (repeat?.write.status === "in_doubt") {
    return { phase: "doubted", wasSent: true, reason: `It was sent by run ${repeat.write.run}.` };
  }
  return { phase: verdict === "allow" || granted || coveredBy ? "ready" : "gated" };
}

export function resolveRepeat(
  before: RunState,
  { calls = [] }: Decision,
  { action }: Answer,
  refusalOf: (tool: string) => CallOutcome,
): RunState {
  return calls.reduce((state, { id, tool }) => {
    const call = state.calls.get(id);
    if (!call?.repeat) return state;
    if (action === "reuse") return changeCall(state, id, { phase: "reusing" });
    const write = earlierWriteId(call.repeat.write);
    if (action === "retry") {
      const pairing: Pairing = call.repeat.isSame ? "resent" : "ruled_out";
      return { ...changeCall(state, id, resend(call)), pairings: state.pairings.set(write, pairing) };
    }
    return {
      ...changeCall(state, id, { phase: "decided", from: "rejection", outcome: refusalOf(tool) }),
      pairings: state.pairings.delete(write),
    };
  }, before);
}
