// What a list says of a run. It is kept in the journal's last batch, so it is erased with the run.
import { type RunEvent, runId, runSummary } from "@reprise/contracts";
import { callStatusesOf, endsAsOf, type RunState, searchTextOf, statusBeforeUndos } from "@reprise/run";
import { z } from "zod";

export const batchSummary = runSummary
  .pick({ writes: true, undone: true, paused: true, endsAs: true, forkOf: true })
  .extend({ searchText: z.string().optional(), sources: z.array(z.string()).optional() });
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

/** The other runs whose data its journal holds, or is about to. */
export function sourcesOf({ submission, continuedRuns, earlierWrites, calls, endedAt }: RunState): string[] {
  const sources = new Set([submission.forkOf?.run, ...continuedRuns]);
  if (endedAt === undefined) sources.add(submission.continues);
  for (const { run } of earlierWrites.values()) sources.add(run);
  for (const { tool, args, outcome, repeat } of calls.values()) {
    sources.add(repeat?.write.run);
    const mayHaveResult = outcome ? outcome.kind === "value" : endedAt === undefined;
    if (tool === "std:run_result" && mayHaveResult) sources.add(runId.safeParse(args.run).data);
  }
  return [...sources].filter((run) => run !== undefined);
}

/** It looks at every call, so only the batch that ends a run has it. */
export function fullSummary(state: RunState, writes: number): BatchSummary {
  const undone = [...callStatusesOf(state).values()].filter((status) => status === "undone").length;
  return {
    ...briefSummary(state, writes),
    undone: undone || undefined,
    searchText: searchTextOf(state),
    sources: sourcesOf(state),
  };
}

export function summaryToStore(state: RunState, writes: number): BatchSummary {
  return state.endedAt === undefined ? briefSummary(state, writes) : fullSummary(state, writes);
}
