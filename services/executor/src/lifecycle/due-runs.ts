import type { Bus, Messenger } from "@reprise/bus";
import { handOffs } from "@reprise/contracts";

export const SWEEP_EVERY_MS = 500;
/** A run is woken a little early, so that its holder can meet the deadline exactly. */
const LOOK_AHEAD_MS = 1000;
const RUNS_PER_SWEEP_MAX = 500;
/** An entry stays until its run is claimed. Within this time all executors' sweeps make one message of it. */
const REPEAT_AFTER_MS = 10_000;

/** Wakes the runs whose timers and expiries fall due, also those that fell due while everything was down. */
export async function wakeDueRuns(
  bus: Pick<Bus, "dueTimes">,
  messenger: Messenger,
  now: number,
): Promise<void> {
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
