// What a list says of a run. It is kept in the journal's last batch, so it is erased with the run.
import { type RunEvent, runSummary } from "@reprise/contracts";
import { callStatusesOf, endsAsOf, type RunState, searchTextOf, statusBeforeUndos } from "@reprise/run";
import { z } from "zod";

export const batchSummary = runSummary
  .pick({ writes: true, undone: true, paused: true, endsAs: true, forkOf: true })
  .extend({ searchText: z.string().optional() });
export type BatchSummary = z.infer<typeof batchSummary>;

/** How many writes these entries show to have been made. `state` is from after them. */
export function writesMadeIn(events: readonly RunEvent[], state: RunState): number {
  return events.filter((event) => {
    const call = event.type === "call.settled" ? state.calls.get(event.call) : undefined;
    return call?.wasSent && call.origin !== "undo" && statusBeforeUndos(state, call) === "made";
  }).length;
}

/** It takes the same time however long the run is, so every batch has it. */
export function briefSummary(state: RunState, writes: number): BatchSummary {
  return {
    writes,
    paused: state.isPaused || undefined,
    endsAs: endsAsOf(state),
    forkOf: state.submission.forkOf?.run,
  };
}

/** It looks at every call, so only the batch that ends a run has it. */
export function fullSummary(state: RunState, writes: number): BatchSummary {
  const undone = [...callStatusesOf(state).values()].filter((status) => status === "undone").length;
  return { ...briefSummary(state, writes), undone: undone || undefined, searchText: searchTextOf(state) };
}

export function summaryToStore(state: RunState, writes: number): BatchSummary {
  return state.endedAt === undefined ? briefSummary(state, writes) : fullSummary(state, writes);
}
