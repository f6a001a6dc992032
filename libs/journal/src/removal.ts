// Taking runs off the log. Every step can be repeated, so a caller that was cut short starts again.
import type { Streams } from "@reprise/bus";
import { type Erasure, type Principal, RefusedError, type RunRef, type RunStatus } from "@reprise/contracts";
import pLimit from "p-limit";
import { decodeHeader } from "./batch.ts";
import { decodeIndexedDecisions } from "./decision-index.ts";
import type { Ledger } from "./ledger.ts";
import { indexPages } from "./run-index.ts";
import {
  continuationSubject,
  decisionsSubject,
  indexSubject,
  journalSubject,
  offersSubject,
} from "./subjects.ts";
import { encodeTombstone, erasureIn } from "./tombstone.ts";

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
export async function eraseJournal(
  streams: Streams,
  ref: RunRef,
  by: Principal,
  copies: string[] = [],
): Promise<Erasure> {
  const subject = journalSubject(ref);
  for (;;) {
    const last = await streams.last(subject);
    const erasure = erasureIn(last?.payload);
    if (last && erasure) {
      await streams.remove(subject, { before: last.sequence, isFinal: true });
      await streams.purge(offersSubject(ref));
      return erasure;
    }
    const status = last ? decodeHeader(last.payload).status : "completed";
    if (!hasEnded(status)) throw unfinishedError(ref.run);
    const record = { run: ref.run, erasedAt: Date.now(), erasedBy: by, ...(copies.length > 0 && { copies }) };
    const tombstone = encodeTombstone(record, status);
    await streams.append(subject, tombstone, { after: last?.sequence ?? 0 });
  }
}

/** Says whether the run is gone. */
async function expire(streams: Streams, ref: RunRef, endedBefore: number): Promise<boolean> {
  const subject = journalSubject(ref);
  const last = await streams.last(subject);
  if (last) {
    const { status, at } = decodeHeader(last.payload);
    if (!hasEnded(status) || at >= endedBefore || erasureIn(last.payload)) return false;
  }
  await streams.purge(subject);
  await streams.purge(continuationSubject(ref));
  await streams.purge(offersSubject(ref));
  return true;
}

/** Removes the runs that ended before a time, and says how many. One that has not ended stays, however old. */
export async function expireRuns(
  { streams, ledger }: { readonly streams: Streams; readonly ledger: Ledger },
  tenant: string,
  endedBefore: number,
  stopping?: AbortSignal,
): Promise<number> {
  let expired = 0;
  for await (const page of indexPages(streams, tenant)) {
    const old = page.filter(({ createdAt }) => createdAt < endedBefore);
    if (old.length === 0 || stopping?.aborted) break;
    const isGone = await pLimit(RUNS_AT_ONCE).map(old, ({ id }) =>
      expire(streams, { tenant, run: id }, endedBefore),
    );
    const gone = old.filter((_entry, index) => isGone[index]);
    if (gone.length === 0) continue;
    // Nothing is written until room has been made. The index entries go last, as they lead the next sweep here.
    await ledger.noteRemoval(
      tenant,
      "expired",
      gone.map(({ id }) => id),
    );
    for (const { sequence } of gone)
      await streams.remove(indexSubject(tenant), { after: sequence - 1, before: sequence + 1 });
    expired += gone.length;
  }
  const isLongClosed = (payload: string): boolean => decodeIndexedDecisions(payload).expiresAt < endedBefore;
  if (expired > 0) await streams.remove(decisionsSubject(tenant), { where: isLongClosed });
  return expired;
}
