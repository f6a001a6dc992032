// Pages of a tenant's runs, from its index and the last batch of each journal.
import type { Stored, Streams } from "@reprise/bus";
import { RefusedError, type RunFilter, type RunRef, type RunSummary } from "@reprise/contracts";
import { matchesSearch } from "@reprise/run";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { decodeHeader } from "./batch.ts";
import type { Journal } from "./journal.ts";
import { decodeIndexEntry, type IndexEntry } from "./run-index.ts";
import { indexSubject, journalSubject } from "./subjects.ts";
import { type BatchSummary, fullSummary } from "./summary.ts";
import { erasureIn } from "./tombstone.ts";

const SCAN_CHUNK = 100;
const SCANNED_MAX = 2000;
/** After so many whole journals, a page ends with its chunk. */
const JOURNALS_READ_MAX = 100;
const JOURNALS_AT_ONCE = 4;
const KEPT_CHARS_MAX = 8_000_000;
const KEPT_ENTRY_CHARS = 200;
const KEPT_MS = 60 * 60_000;

export interface ListRequest extends RunFilter {
  readonly limit: number;
  readonly cursor?: string | undefined;
  /** Without it, only ids, statuses and times are sure to be given, and no journal is read whole. */
  readonly isDetailed?: boolean;
}

export interface RunPage {
  /** With a filter, a page can be short, or empty, and still have a next one. */
  readonly runs: RunSummary[];
  readonly nextCursor?: string;
}

interface Scan {
  readonly tenant: string;
  readonly request: ListRequest;
  journalsRead: number;
}

function parseCursor(cursor: string | undefined): number | undefined {
  if (cursor === undefined) return undefined;
  if (!/^\d{1,15}$/.test(cursor))
    throw new RefusedError("invalid_request", "The cursor is not one that a page gave.");
  return Number(cursor);
}

function mayMatch(entry: IndexEntry, { id = "", forkOf }: RunFilter): boolean {
  const mayBeFork = forkOf === undefined || entry.forkOf === undefined || entry.forkOf === forkOf;
  return mayBeFork && entry.id.startsWith(id);
}

export class RunList {
  readonly #streams: Streams;
  readonly #load: (ref: RunRef) => Promise<Journal | undefined>;
  readonly #fewAtOnce = pLimit(JOURNALS_AT_ONCE);
  /** By the batch that they reach to, so that none is used once its run has gone on or is erased. */
  readonly #derived = new LRUCache<string, BatchSummary>({
    maxSize: KEPT_CHARS_MAX,
    sizeCalculation: ({ searchText = "" }) => searchText.length + KEPT_ENTRY_CHARS,
    ttl: KEPT_MS,
  });

  constructor(streams: Streams, load: (ref: RunRef) => Promise<Journal | undefined>) {
    this.#streams = streams;
    this.#load = load;
  }

  async page(tenant: string, request: ListRequest): Promise<RunPage> {
    const { limit, status, search, id, forkOf } = request;
    const chunk = (status ?? search ?? id ?? forkOf) === undefined ? limit + 1 : SCAN_CHUNK;
    const scan: Scan = { tenant, request, journalsRead: 0 };
    const runs = new Map<string, RunSummary>();
    let before = parseCursor(request.cursor);

    for (let scanned = 0; scanned < SCANNED_MAX && scan.journalsRead < JOURNALS_READ_MAX; scanned += chunk) {
      const stored = await this.#streams.readBackwards(indexSubject(tenant), { before, limit: chunk });
      const all = stored.map(({ sequence, payload }) => ({ sequence, entry: decodeIndexEntry(payload) }));
      // No fork is older than its original.
      const original = all.findIndex(({ entry }) => entry.id === forkOf);
      const entries = original < 0 ? all : all.slice(0, original);
      const summaries = await Promise.all(entries.map(({ entry }) => this.#summarize(entry, scan)));
      for (const [index, { sequence }] of entries.entries()) {
        if (runs.size === limit) return { runs: [...runs.values()], nextCursor: String(before) };
        const summary = summaries[index];
        if (summary) runs.set(summary.id, summary);
        before = sequence;
      }
      if (entries.length < chunk) return { runs: [...runs.values()] };
    }
    return { runs: [...runs.values()], nextCursor: String(before) };
  }

  /** Nothing for a run that is gone, or that the filter leaves out. */
  async #summarize(entry: IndexEntry, scan: Scan): Promise<RunSummary | undefined> {
    const { id, intent, createdAt } = entry;
    const { status: wanted, search = "", forkOf, isDetailed } = scan.request;
    if (!mayMatch(entry, scan.request)) return undefined;
    const ref = { tenant: scan.tenant, run: id };
    const last = await this.#streams.last(journalSubject(ref));
    if (!last || erasureIn(last.payload)) return undefined;
    const { status, at, summary: stored } = decodeHeader(last.payload);
    if (wanted !== undefined && wanted !== status && wanted !== stored?.endsAs) return undefined;

    const isFound = matchesSearch(search, id, intent ?? "");
    const isEnough = !isDetailed || (stored !== undefined && (isFound || stored.searchText !== undefined));
    const {
      searchText = "",
      sources: _sources,
      ...summary
    } = (isEnough ? stored : await this.#derive(ref, last, scan)) ?? {};
    const run: RunSummary = { id, intent, createdAt, status, updatedAt: at, ...summary };
    if (forkOf !== undefined && run.forkOf !== forkOf) return undefined;
    return isFound || matchesSearch(search, id, searchText) ? run : undefined;
  }

  /** For a run that ended in journal format 1, and for a search among the runs that have not ended. */
  async #derive(ref: RunRef, last: Stored, scan: Scan): Promise<BatchSummary | undefined> {
    const key = JSON.stringify([ref.tenant, ref.run, last.sequence]);
    const known = this.#derived.get(key);
    if (known) return known;
    scan.journalsRead += 1;
    // One damaged journal must not hide the others. Opening its run gives the error.
    const journal = await this.#fewAtOnce(() => this.#load(ref)).catch(() => undefined);
    const summary = journal && fullSummary(journal.state, journal.writesMade);
    this.#derived.set(key, summary);
    return summary;
  }
}
