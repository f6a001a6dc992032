import type { EventOf } from "@reprise/contracts";
import { Map, OrderedMap } from "immutable";
import { changeCall } from "./evolve-calls.ts";
import type { RunState } from "./state.ts";

/** A preview shows all that is to come, so it replaces what is left of an earlier one. */
export function approvePreview(state: RunState, { decision, calls }: EventOf<"preview.approved">): RunState {
  const byTool = globalThis.Map.groupBy(calls, ({ tool }) => tool);
  const unmatched = Map(byTool).map((ofTool) => OrderedMap(ofTool.map((call) => [call.id, call] as const)));
  return { ...state, approvedPreview: { decision, unmatched, matched: Map() } };
}

export function matchCall(state: RunState, event: EventOf<"call.matched">): RunState {
  const { approvedPreview: approved } = state;
  const call = state.calls.get(event.call);
  if (!approved || !call) return state;
  return {
    ...(event.covered ? changeCall(state, call.id, { phase: "ready", coveredBy: event.decision }) : state),
    approvedPreview: {
      ...approved,
      unmatched: approved.unmatched.update(call.tool, (calls) => calls?.delete(event.expected)),
      matched: approved.matched.set(event.expected, call.id),
    },
  };
}
