// Each tenant's runs in the order of their arrival, so that listing them needs only the log.
import type { Streams } from "@reprise/bus";
import { runId, runSummary, type Submission } from "@reprise/contracts";
import type { z } from "zod";
import { indexSubject } from "./subjects.ts";

const INTENT_CHARS_MAX = 200;
const ENTRIES_A_PAGE = 200;

const indexEntry = runSummary.pick({ id: true, intent: true, createdAt: true }).extend({
  /** Null if it is no fork. An entry from before journal format 2 does not say. */
  forkOf: runId.nullish(),
});
export type IndexEntry = z.infer<typeof indexEntry>;

export async function indexRun(
  streams: Streams,
  { tenant, run, at, intent, forkOf }: Submission,
): Promise<void> {
  const entry = {
    id: run,
    createdAt: at,
    intent: intent?.slice(0, INTENT_CHARS_MAX),
    forkOf: forkOf?.run ?? null,
  };
  await streams.append(indexSubject(tenant), JSON.stringify(entry), { dedupeId: run });
}

export function decodeIndexEntry(payload: string): IndexEntry {
  return indexEntry.parse(JSON.parse(payload));
}

/** Oldest first. */
export async function readRunIndex(
  streams: Streams,
  tenant: string,
  range: { after: number; limit: number },
): Promise<(IndexEntry & { readonly sequence: number })[]> {
  const entries = await streams.read(indexSubject(tenant), range);
  return entries.map(({ sequence, payload }) => ({ sequence, ...decodeIndexEntry(payload) }));
}

export type PlacedEntry = IndexEntry & { readonly sequence: number };

/** Oldest first. */
export async function* indexPages(
  streams: Streams,
  tenant: string,
  start = 0,
): AsyncGenerator<PlacedEntry[]> {
  for (let after = start; ;) {
    const page = await readRunIndex(streams, tenant, { after, limit: ENTRIES_A_PAGE });
    const last = page.at(-1);
    if (!last) return;
    yield page;
    after = last.sequence;
  }
}

/** It reads the whole index, in which a run may be more than once. */
export function unindexRuns(streams: Streams, tenant: string, runs: readonly string[]): Promise<void> {
  const ids = new Set(runs);
  return streams.remove(indexSubject(tenant), { where: (payload) => ids.has(decodeIndexEntry(payload).id) });
}
