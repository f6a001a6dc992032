import { setTimeout as sleep } from "node:timers/promises";
import { handOffs } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";

const SWEEP_EVERY_MS = 500;
/** A run is woken a little early, so that its holder can meet the deadline exactly. */
const LOOK_AHEAD_MS = 1000;
const RUNS_PER_SWEEP_MAX = 500;
/** An entry stays until its run is claimed. Within this time all executors' sweeps make one message of it. */
const REPEAT_AFTER_MS = 10_000;

async function sweep({ bus, messenger }: ServiceContext, now: number): Promise<void> {
  const due = await bus.dueTimes.due(now + LOOK_AHEAD_MS, RUNS_PER_SWEEP_MAX);
  const round = Math.floor(now / REPEAT_AFTER_MS);
  await Promise.all(
    due.map(({ tenant, run, epoch, dueAt }) =>
      messenger.handOff(
        handOffs.layerReady,
        { tenant, run, dueEpoch: epoch },
        { dedupeId: `${run}.${epoch}.${dueAt}.${round}` },
      ),
    ),
  );
}

/** Wakes the runs whose timers and expiries fall due, also those that fell due while everything was down. */
export async function sweepUntil(stopping: AbortSignal, context: ServiceContext): Promise<void> {
  while (!stopping.aborted) {
    await sweep(context, Date.now()).catch((err: unknown) => context.logger.warn({ err }, "A sweep failed."));
    await sleep(SWEEP_EVERY_MS, undefined, { signal: stopping }).catch(() => {});
  }
}
