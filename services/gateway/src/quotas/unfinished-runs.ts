// Finds all of a tenant's runs that have not ended. A checkpoint spares each look the runs that the last saw end.
import type { Bus } from "@reprise/bus";
import { readRunIndex, runPhaseOf } from "@reprise/journal";
import pLimit from "p-limit";
import { z } from "zod";

const KEY = "quota.unfinished";
/** A run that has no journal by then was started by a gateway that died. */
export const OPENING_MS_MAX = 60_000;
const CHECKS_AT_ONCE = 32;
const ENTRIES_PER_READ = 1000;
/** A record has room for this many. */
const CHECKPOINT_RUNS_MAX = 10_000;

type Log = Pick<Bus, "streams" | "records">;

/** When each was started, by run. */
export type RunTimes = Map<string, number>;

const checkpoint = z.object({
  format: z.literal(1),
  /** The last entry of the index that was read. */
  last: z.object({ sequence: z.number(), id: z.string() }),
  runs: z.array(z.tuple([z.string(), z.number()])),
});
type Checkpoint = z.infer<typeof checkpoint>;

export async function stillUnfinished(
  { streams }: Log,
  tenant: string,
  runs: Iterable<readonly [string, number]>,
): Promise<RunTimes> {
  const kept = await pLimit(CHECKS_AT_ONCE).map(runs, async (entry) => {
    const [run, startedAt] = entry;
    const phase = await runPhaseOf(streams, { tenant, run });
    const isOpening = phase === "absent" && Date.now() - startedAt < OPENING_MS_MAX;
    return phase === "unfinished" || isOpening ? [entry] : [];
  });
  return new Map(kept.flat());
}

/** Nothing if its last entry is no longer in its place, as after a restore into another log. */
async function readCheckpoint({ streams, records }: Log, tenant: string): Promise<Checkpoint | undefined> {
  const record = await records.get(tenant, KEY);
  if (!record) return undefined;
  const saved = checkpoint.parse(JSON.parse(record.value));
  const [entry] = await readRunIndex(streams, tenant, { after: saved.last.sequence - 1, limit: 1 });
  return entry?.sequence === saved.last.sequence && entry.id === saved.last.id ? saved : undefined;
}

export async function unfinishedRuns(log: Log, tenant: string): Promise<RunTimes> {
  const saved = await readCheckpoint(log, tenant);
  const runs = await stillUnfinished(log, tenant, saved?.runs ?? []);
  for (let after = saved?.last.sequence ?? 0; ;) {
    const entries = await readRunIndex(log.streams, tenant, { after, limit: ENTRIES_PER_READ });
    const started = entries.map(({ id, createdAt }) => [id, createdAt] as const);
    for (const [run, at] of await stillUnfinished(log, tenant, started)) runs.set(run, at);
    const last = entries[ENTRIES_PER_READ - 1];
    if (!last) return runs;
    after = last.sequence;
    if (runs.size > CHECKPOINT_RUNS_MAX) continue;
    const reached: Checkpoint = { format: 1, last: { sequence: after, id: last.id }, runs: [...runs] };
    // The count is right without it, as on a full disk.
    await log.records.put(tenant, KEY, JSON.stringify(reached)).catch(() => {});
  }
}
