import { type Bus, type Messenger, type Stop, usingReserve } from "@reprise/bus";
import type { Config } from "@reprise/config";
import { DEFAULT_TENANT, handOffs, quotasInForce, type Submission } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { Conversations } from "@reprise/conversations";
import { expireRuns, type Ledger } from "@reprise/journal";
import { announceErasure } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { repeat } from "../lifecycle/repeat.ts";

const DAY_MS = 86_400_000;
/**
 * Also the wait before the first look, in which hand-offs that were left over are taken up. A background owner leaves
 * after 30 s of idleness, and must have looked by then.
 */
const LOOK_EVERY_MS = 20_000;
/** No publisher takes this long between a hand-off's chunks and the hand-off. */
const ORPHAN_AGE_MS = 3_600_000;
const TOPICS_WITH_DATA = ["run.index", "history.chats", "history.learning", "control.capabilities"] as const;

interface Turn {
  readonly record: string;
  readonly everyMs: number;
}
const RETENTION: Turn = { record: "retention.sweptAt", everyMs: 600_000 };
const LEDGER: Turn = { record: "ledger.updatedAt", everyMs: 60_000 };

interface Dependencies {
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly ledger: Ledger;
  readonly control: Control;
  readonly logger: Logger;
  readonly quotas: Config["quotas"];
}

/** What ended before this has outlived the tenant's retention. Nothing if it keeps everything. */
async function cutOffOf(
  { control, quotas }: Pick<Dependencies, "control" | "quotas">,
  tenant: string,
  now: number,
): Promise<number | undefined> {
  const { retentionDays } = quotasInForce(quotas, await control.quotas.latest(tenant));
  return retentionDays === undefined ? undefined : now - retentionDays * DAY_MS;
}

/** Whether the run is old enough to have ended and expired. No retention is under a day, so a new one costs no read. */
export async function mayHaveExpired(
  dependencies: Pick<Dependencies, "control" | "quotas">,
  { tenant, at }: Submission,
): Promise<boolean> {
  const now = Date.now();
  return now - at > DAY_MS && at < ((await cutOffOf(dependencies, tenant, now)) ?? -Infinity);
}

/** Removes what has outlived its tenant's retention. */
export async function sweepExpired(
  dependencies: Dependencies,
  now: number,
  stopping?: AbortSignal,
): Promise<void> {
  const { bus, messenger, ledger, logger } = dependencies;
  const tenants = await Promise.all(TOPICS_WITH_DATA.map((topic) => bus.streams.tenants(topic)));
  let hasRemoved = false;
  for (const tenant of new Set(tenants.flat())) {
    if (stopping?.aborted) return;
    try {
      const cutOff = await cutOffOf(dependencies, tenant, now);
      if (cutOff === undefined) continue;
      const runs = await expireRuns({ streams: bus.streams, ledger }, tenant, cutOff, stopping);
      const chats = await new Conversations(bus).removeIdleSince(tenant, cutOff);
      await messenger.handOff(handOffs.tracesExpired, { tenant, before: cutOff });
      if (runs + chats === 0) continue;
      logger.info({ tenant, runs, chats }, "Runs or conversations have expired.");
      announceErasure({ bus }, tenant);
      hasRemoved = true;
    } catch (error) {
      logger.warn({ tenant, err: error }, "A tenant's retention could not be applied.");
    }
  }
  if (hasRemoved) await bus.storage.scrub();
}

async function updateLedgers({ bus, ledger, logger }: Dependencies, stopping: AbortSignal): Promise<void> {
  for (const tenant of await bus.streams.tenants("run.index")) {
    if (stopping.aborted) return;
    await ledger
      .update(tenant)
      .catch((err: unknown) => logger.warn({ tenant, err }, "A tenant's ledger is behind."));
  }
}

/** Spares the other executors the same work. Two that sweep together do no harm. */
async function takeTurn(
  { bus: { records } }: Dependencies,
  { record, everyMs }: Turn,
  now: number,
): Promise<boolean> {
  const last = await records.get(DEFAULT_TENANT, record);
  if (last && Math.abs(now - Number(last.value)) < everyMs) return false;
  return (await records.put(DEFAULT_TENANT, record, String(now), last?.revision ?? 0)) !== undefined;
}

export function startRetention(dependencies: Dependencies): Stop {
  const sweep = async (stopping: AbortSignal): Promise<void> => {
    try {
      if (await takeTurn(dependencies, LEDGER, Date.now())) await updateLedgers(dependencies, stopping);
      if (!(await takeTurn(dependencies, RETENTION, Date.now()))) return;
      await sweepExpired(dependencies, Date.now(), stopping);
      await dependencies.bus.storage.removeOrphans(Date.now() - ORPHAN_AGE_MS);
    } catch (error) {
      dependencies.logger.warn({ err: error }, "A sweep for expired runs failed.");
    }
  };
  return repeat((stopping) => usingReserve(() => sweep(stopping)), LOOK_EVERY_MS, LOOK_EVERY_MS);
}
