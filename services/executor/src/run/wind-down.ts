// What is left to do once a run's outcome is fixed.
import type { EventOf } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { NewEvent } from "../journal/journal-writer.ts";

/** Only an undo may still ask for anything. */
export function withdrawals(state: RunState): NewEvent[] {
  const isForUndo = (id: string | undefined): boolean => state.calls.get(id ?? "")?.origin === "undo";
  return [...state.openDecisions.values()]
    .filter(({ calls, askedBy }) => !isForUndo(askedBy ?? calls?.[0]?.id))
    .map(({ id }) => ({ type: "decision.withdrawn", decision: id, reason: "The run has ended." }));
}

/** Undos go newest first, one at a time. One that fails or is rejected does not stop the rest. */
export function nextUndo(state: RunState): EventOf<"undo.registered"> | "running" | undefined {
  if (state.outcome?.status === "completed") return undefined;
  const latest = state.calls.get(state.openCalls.last() ?? "");
  return latest?.origin === "undo" ? "running" : state.undos.last();
}
