import { type Bus, type Stop, usingReserve } from "@reprise/bus";
import type { Config } from "@reprise/config";
import { DEFAULT_TENANT, quotasInForce } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import { Conversations } from "@reprise/conversations";
import { expireRuns } from "@reprise/journal";
import type { Logger } from "@reprise/platform/logging";
import { repeat } from "../lifecycle/repeat.ts";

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

interface Dependencies {
  readonly bus: Bus;
  readonly control: Control;
  readonly logger: Logger;
  readonly quotas: Config["quotas"];
}

/** Removes what has outlived its tenant's retention. What the learner was told stays. */
export async function sweepExpired(
  dependencies: Dependencies,
  now: number,
  stopping?: AbortSignal,
): Promise<void> {
  const { bus, control, quotas, logger } = dependencies;
  const tenants = await Promise.all([bus.streams.tenants("run.index"), bus.streams.tenants("history.chats")]);
  for (const tenant of new Set(tenants.flat())) {
    if (stopping?.aborted) return;
    try {
      const { retentionDays } = quotasInForce(quotas, await control.quotas.latest(tenant));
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
async function takeTurn({ bus: { records } }: Dependencies, now: number): Promise<boolean> {
  const last = await records.get(DEFAULT_TENANT, TURN_RECORD);
  if (last && Math.abs(now - Number(last.value)) < SWEEP_EVERY_MS) return false;
  return (await records.put(DEFAULT_TENANT, TURN_RECORD, String(now), last?.revision ?? 0)) !== undefined;
}

export function startRetention(dependencies: Dependencies): Stop {
  const sweep = async (stopping: AbortSignal): Promise<void> => {
    try {
      if (!(await takeTurn(dependencies, Date.now()))) return;
      await sweepExpired(dependencies, Date.now(), stopping);
      await dependencies.bus.storage.removeOrphans(Date.now() - ORPHAN_AGE_MS);
    } catch (error) {
      dependencies.logger.warn({ err: error }, "A sweep for expired runs failed.");
    }
  };
  return repeat((stopping) => usingReserve(() => sweep(stopping)), LOOK_EVERY_MS, LOOK_EVERY_MS);
}
