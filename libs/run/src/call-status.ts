// What became of each call. Every view of a run takes it from here, so that none can disagree with another.
import type { CallStatus } from "@reprise/contracts";
import type { CallState, RunState } from "./state.ts";
import { undoTargetsOf } from "./undo-targets.ts";

/** Whether the executor may let the call leave, once nobody has to approve it. */
export function maySend(state: RunState, call: CallState): boolean {
  if (!state.outcome) return !state.isPaused;
  return call.origin === "undo" || (state.finishesWrites === true && call.effect !== "read");
}

function statusOfAnswered({ outcome, from, effect, wasSent }: CallState): CallStatus {
  if (from === "rejection" || from === "policy" || from === "unsent") return "never_sent";
  if (outcome?.kind !== "error") return "made";
  // The server answered, but with more than a run may hold, so nobody knows what it said.
  return effect !== "read" && wasSent && outcome.error.name === "LimitError" ? "in_doubt" : "failed";
}

/** A call's status before any undo is taken into account. */
export function statusBeforeUndos(state: RunState, call: CallState): CallStatus {
  const { phase, effect, wasSent, outcome } = call;
  const hasEnded = state.endedAt !== undefined;
  if (outcome) return statusOfAnswered(call);
  if (phase === "sent" && !hasEnded) return "sent";
  if (wasSent || phase === "doubted") return "in_doubt";

  const isWanted = !hasEnded && (!state.outcome || call.origin === "undo");
  if (phase !== "ready") return isWanted ? "held" : "never_sent";
  // A read leaves with no entry in the journal.
  if (effect === "read") return isWanted ? (maySend(state, call) ? "sent" : "held") : "dropped";
  return isWanted || (!hasEnded && maySend(state, call)) ? "held" : "never_sent";
}

function derive(state: RunState): Map<string, CallStatus> {
  const statuses = new Map([...state.calls].map(([id, call]) => [id, statusBeforeUndos(state, call)]));
  if (state.calls.last()?.origin !== "undo") return statuses;

  for (const { undos, writes, isCertain } of undoTargetsOf(state, statuses)) {
    const outcomes = undos.map((id) => statuses.get(id));
    if (!outcomes.some((status) => status === "made" || status === "in_doubt")) continue;
    const isUndone = isCertain && outcomes.every((status) => status === "made");
    for (const id of writes) {
      const status = statuses.get(id);
      if (status === "made" || status === "perhaps_undone")
        statuses.set(id, isUndone ? "undone" : "perhaps_undone");
    }
  }
  return statuses;
}

const derived = new WeakMap<RunState, ReadonlyMap<string, CallStatus>>();

/** By call id, in the order of the requests. A write that succeeded and still stands is `made`. */
export function callStatusesOf(state: RunState): ReadonlyMap<string, CallStatus> {
  const statuses = derived.get(state) ?? derive(state);
  derived.set(state, statuses);
  return statuses;
}
