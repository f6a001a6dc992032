// Taking runs off the log. Every step can be repeated, so a caller that was cut short starts again.
import type { Stored, Streams } from "@reprise/bus";
import { type Erasure, type Principal, RefusedError, type RunRef, type RunStatus } from "@reprise/contracts";
import pLimit from "p-limit";
import { decodeHeader } from "./batch.ts";
import { decodeIndexedDecisions } from "./decision-index.ts";
import { decodeIndexEntry } from "./run-index.ts";
import {
  continuationSubject,
  decisionsSubject,
  indexSubject,
  journalSubject,
  offersSubject,
} from "./subjects.ts";
import { encodeTombstone, erasureIn } from "./tombstone.ts";

const ENTRIES_A_PAGE = 100;
const RUNS_AT_ONCE = 16;

const hasEnded = (status: RunStatus): boolean => status !== "running" && status !== "waiting";

/** From the journal's last message alone. An erased run has ended. */
export async function runPhaseOf(streams: Streams, ref: RunRef): Promise<"absent" | "unfinished" | "ended"> {
  const last = await streams.last(journalSubject(ref));
  if (!last) return "absent";
  return hasEnded(decodeHeader(last.payload).status) ? "ended" : "unfinished";
}

export async function erasureOf(streams: Streams, ref: RunRef): Promise<Erasure | undefined> {
  return erasureIn((await streams.last(journalSubject(ref)))?.payload);
}

export function unfinishedError(run: string): RefusedError {
  return new RefusedError("not_finished", `Run ${run} has not ended. Abort it, and then erase it.`);
}

/** Puts a tombstone in the journal's place. For a run that was erased before, it gives that erasure. */
export async function eraseJournal(streams: Streams, ref: RunRef, by: Principal): Promise<Erasure> {
  const subject = journalSubject(ref);
  for (;;) {
    const last = await streams.last(subject);
    const erasure = erasureIn(last?.payload);
    if (last && erasure) {
      await streams.remove(subject, { before: last.sequence });
      await streams.purge(offersSubject(ref));
      return erasure;
    }
    const status = last ? decodeHeader(last.payload).status : "completed";
    if (!hasEnded(status)) throw unfinishedError(ref.run);
    const tombstone = encodeTombstone({ run: ref.run, erasedAt: Date.now(), erasedBy: by }, status);
    await streams.append(subject, tombstone, { after: last?.sequence ?? 0 });
  }
}

async function expire(
  streams: Streams,
  tenant: string,
  entry: Stored,
  endedBefore: number,
): Promise<boolean> {
  const ref = { tenant, run: decodeIndexEntry(entry.payload).id };
  const subject = journalSubject(ref);
  const last = await streams.last(subject);
  if (last) {
    const { status, at } = decodeHeader(last.payload);
    if (!hasEnded(status) || at >= endedBefore || erasureIn(last.payload)) return false;
  }
  // The index entry last, since it is what leads the next sweep here.
  await streams.purge(subject);
  await streams.purge(continuationSubject(ref));
  await streams.purge(offersSubject(ref));
  await streams.remove(indexSubject(tenant), { after: entry.sequence - 1, before: entry.sequence + 1 });
  return last !== undefined;
}

/** Removes the runs that ended before a time, and says how many. One that has not ended stays, however old. */
export async function expireRuns(
  streams: Streams,
  tenant: string,
  endedBefore: number,
  stopping?: AbortSignal,
): Promise<number> {
  let expired = 0;
  for (let after = 0; !stopping?.aborted;) {
    const page = await streams.read(indexSubject(tenant), { after, limit: ENTRIES_A_PAGE });
    const old = page.filter(({ payload }) => decodeIndexEntry(payload).createdAt < endedBefore);
    if (old.length === 0) break;
    const outcomes = await pLimit(RUNS_AT_ONCE).map(old, (entry) =>
      expire(streams, tenant, entry, endedBefore),
    );
    expired += outcomes.filter(Boolean).length;
    after = page.at(-1)?.sequence ?? after;
  }
  const isLongClosed = (payload: string): boolean => decodeIndexedDecisions(payload).expiresAt < endedBefore;
  if (expired > 0) await streams.remove(decisionsSubject(tenant), { where: isLongClosed });
  return expired;
}
