// Each tenant's runs in the order of their arrival, so that listing them needs only the log.
import type { Streams } from "@reprise/bus";
import {
  RefusedError,
  type RunRef,
  type RunStatus,
  type RunSummary,
  runSummary,
  type Submission,
} from "@reprise/contracts";
import { decodeHeader } from "./batch.ts";
import { indexSubject, journalSubject } from "./subjects.ts";
import { erasureIn } from "./tombstone.ts";

const INTENT_CHARS_MAX = 200;
const SCAN_CHUNK = 100;
const SCANNED_MAX = 2000;

const indexEntry = runSummary.pick({ id: true, intent: true, createdAt: true });

export interface ListRequest {
  readonly limit: number;
  readonly status?: RunStatus | undefined;
  /** Text that the intent contains or that the id begins with, in any case. */
  readonly search?: string | undefined;
  readonly cursor?: string | undefined;
}

export interface RunPage {
  /** With a filter, a page can be short, or empty, and still have a next one. */
  readonly runs: RunSummary[];
  readonly nextCursor?: string;
}

export async function indexRun(streams: Streams, { tenant, run, at, intent }: Submission): Promise<void> {
  const entry = { id: run, createdAt: at, intent: intent?.slice(0, INTENT_CHARS_MAX) };
  await streams.append(indexSubject(tenant), JSON.stringify(entry), { dedupeId: run });
}

export function decodeIndexEntry(payload: string): Pick<RunSummary, "id" | "intent" | "createdAt"> {
  return indexEntry.parse(JSON.parse(payload));
}

/** It reads the whole index, in which a run may be more than once. */
export function unindexRun(streams: Streams, { tenant, run }: RunRef): Promise<void> {
  return streams.remove(indexSubject(tenant), { where: (payload) => decodeIndexEntry(payload).id === run });
}

async function summarize(
  streams: Streams,
  tenant: string,
  payload: string,
  search: string,
): Promise<RunSummary | undefined> {
  const entry = decodeIndexEntry(payload);
  if (!entry.id.toLowerCase().startsWith(search) && !entry.intent?.toLowerCase().includes(search))
    return undefined;
  const last = await streams.last(journalSubject({ tenant, run: entry.id }));
  if (!last || erasureIn(last.payload)) return undefined;
  const { status, at } = decodeHeader(last.payload);
  return { ...entry, status, updatedAt: at };
}

function parseCursor(cursor: string | undefined): number | undefined {
  if (cursor === undefined) return undefined;
  if (!/^\d{1,15}$/.test(cursor))
    throw new RefusedError("invalid_request", "The cursor is not one that a page gave.");
  return Number(cursor);
}

export async function listRuns(streams: Streams, tenant: string, request: ListRequest): Promise<RunPage> {
  const { limit, status } = request;
  const search = request.search?.toLowerCase() ?? "";
  const chunk = status === undefined && search === "" ? limit + 1 : SCAN_CHUNK;
  const runs = new Map<string, RunSummary>();
  let before = parseCursor(request.cursor);
  for (let scanned = 0; scanned < SCANNED_MAX; scanned += chunk) {
    const entries = await streams.readBackwards(indexSubject(tenant), { before, limit: chunk });
    const summaries = await Promise.all(
      entries.map(({ payload }) => summarize(streams, tenant, payload, search)),
    );
    for (const [index, { sequence }] of entries.entries()) {
      if (runs.size === limit) return { runs: [...runs.values()], nextCursor: String(before) };
      const summary = summaries[index];
      if (summary && (status === undefined || summary.status === status)) runs.set(summary.id, summary);
      before = sequence;
    }
    if (entries.length < chunk) return { runs: [...runs.values()] };
  }
  return { runs: [...runs.values()], nextCursor: String(before) };
}
