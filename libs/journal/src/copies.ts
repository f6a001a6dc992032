// Which runs hold another run's data, and so must be erased with it.
import type { Streams } from "@reprise/bus";
import type { RunCopy } from "@reprise/contracts";
import pLimit from "p-limit";
import { decodeHeader } from "./batch.ts";
import type { Journals } from "./journals.ts";
import { indexPages } from "./run-index.ts";
import { journalSubject } from "./subjects.ts";
import { sourcesOf } from "./summary.ts";
import { erasureIn, unlessErased } from "./tombstone.ts";

const RUNS_AT_ONCE = 8;

interface Dependencies {
  readonly streams: Streams;
  readonly journals: Journals;
}

async function copiesIn(
  { streams, journals }: Dependencies,
  tenant: string,
  run: string,
): Promise<RunCopy[]> {
  const last = await streams.last(journalSubject({ tenant, run }));
  if (!last || erasureIn(last.payload)) return [];
  const { sources, forkOf } = decodeHeader(last.payload).summary ?? {};
  if (sources && forkOf === undefined) return sources.map((of) => ({ run, of, hasEnded: true }));

  const state = (await journals.load({ tenant, run }).catch(unlessErased))?.state;
  if (!state) return [];
  // A fork is told of the writes of the runs that continue its original, but not whose they are.
  const original = state.laterWrites?.length ? state.submission.forkOf?.run : undefined;
  const successors = original ? await journals.continuations.chainAfter({ tenant, run: original }) : [];
  return [...sourcesOf(state), ...successors].map((of) => ({
    run,
    of,
    hasEnded: state.endedAt !== undefined,
  }));
}

/** The copies of these runs, and their copies in turn. It reads the last batch of each of the tenant's runs. */
export async function findCopies(
  deps: Dependencies,
  tenant: string,
  runs: readonly string[],
): Promise<RunCopy[]> {
  const all: RunCopy[] = [];
  for await (const page of indexPages(deps.streams, tenant)) {
    const found = await pLimit(RUNS_AT_ONCE).map(page, ({ id }) => copiesIn(deps, tenant, id));
    for (const copy of found.flat()) all.push(copy);
  }
  const bySource = Map.groupBy(all, ({ of }) => of);
  const copies: RunCopy[] = [];
  // A Set's iteration also visits what is added on the way.
  const reached = new Set(runs);
  for (const source of reached) {
    for (const copy of bySource.get(source) ?? []) {
      if (!reached.has(copy.run)) copies.push(copy);
      reached.add(copy.run);
    }
  }
  return copies;
}
