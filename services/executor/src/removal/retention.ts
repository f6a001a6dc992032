import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_TENANT, quotasInForce } from "@reprise/contracts";
import { Conversations } from "@reprise/conversations";
import { expireRuns } from "@reprise/journal";
import type { ServiceContext } from "@reprise/platform/context";

const DAY_MS = 86_400_000;
/**
 * Also the wait before the first look, in which hand-offs that were left over are taken up. A background owner leaves
 * after 30 s of idleness, and must have looked by then.
 */
const LOOK_EVERY_MS = 20_000;
const SWEEP_EVERY_MS = 600_000;
/** No publisher takes this long between a hand-off's chunks and the hand-off. */
const ORPHAN_AGE_MS = 3_600_000;
const TURN_RECORD = "retention.sweptAt";

/** Removes what has outlived its tenant's retention. What the learner was told stays. */
export async function sweepExpired(
  context: ServiceContext,
  now: number,
  stopping?: AbortSignal,
): Promise<void> {
  const { bus, control, config, logger } = context;
  const tenants = await Promise.all([bus.streams.tenants("run.index"), bus.streams.tenants("history.chats")]);
  for (const tenant of new Set(tenants.flat())) {
    if (stopping?.aborted) return;
    try {
      const { retentionDays } = quotasInForce(config.quotas, await control.quotas.latest(tenant));
      if (retentionDays === undefined) continue;
      const cutOff = now - retentionDays * DAY_MS;
      const runs = await expireRuns(bus.streams, tenant, cutOff, stopping);
      await new Conversations(bus).removeIdleSince(tenant, cutOff);
      if (runs > 0) logger.info({ tenant, runs }, "Runs have expired.");
    } catch (error) {
      logger.warn({ tenant, err: error }, "A tenant's retention could not be applied.");
    }
  }
}

/** Spares the other executors the same work. Two that sweep together do no harm. */
async function takeTurn({ bus: { records } }: ServiceContext, now: number): Promise<boolean> {
  const last = await records.get(DEFAULT_TENANT, TURN_RECORD);
  if (last && Math.abs(now - Number(last.value)) < SWEEP_EVERY_MS) return false;
  return (await records.put(DEFAULT_TENANT, TURN_RECORD, String(now), last?.revision ?? 0)) !== undefined;
}

export async function retainUntil(stopping: AbortSignal, context: ServiceContext): Promise<void> {
  while (await sleep(LOOK_EVERY_MS, true, { signal: stopping }).catch(() => false)) {
    try {
      if (!(await takeTurn(context, Date.now()))) continue;
      await sweepExpired(context, Date.now(), stopping);
      await context.bus.storage.removeOrphans(Date.now() - ORPHAN_AGE_MS);
    } catch (error) {
      context.logger.warn({ err: error }, "A sweep for expired runs failed.");
    }
  }
}
