import type { Bus, DueRun, Messenger } from "@reprise/bus";
import { handOffs } from "@reprise/contracts";

export const SWEEP_EVERY_MS = 500;
/** A run is woken a little early, so that its holder can meet the deadline exactly. */
const LOOK_AHEAD_MS = 1000;
/** The rest of a tenant's backlog waits in the index, where it costs nobody anything. */
const WAKES_PER_TENANT_MAX = 250;
/** An entry stays until its run is claimed. Within this time all executors' sweeps make one message of it. */
const REPEAT_AFTER_MS = 10_000;

/** Wakes the runs whose timers and expiries fall due, also those that fell due while everything was down. */
export class DueRunSweeper {
  /** The wakes of the last sweep, which the log would only refuse as duplicates. */
  #sent: ReadonlySet<string> = new Set();

  constructor(
    private readonly bus: Pick<Bus, "dueTimes">,
    private readonly messenger: Pick<Messenger, "handOff">,
  ) {}

  async sweep(now: number): Promise<void> {
    const due = await this.bus.dueTimes.due(now + LOOK_AHEAD_MS, WAKES_PER_TENANT_MAX);
    const round = Math.floor(now / REPEAT_AFTER_MS);
    const sent = new Set<string>();
    const wake = async ({ tenant, run, epoch, dueAt }: DueRun): Promise<void> => {
      const dedupeId = `${run}.${epoch}.${dueAt}.${round}`;
      const key = `${tenant}.${dedupeId}`;
      if (!this.#sent.has(key))
        await this.messenger.handOff(handOffs.layerReady, { tenant, run, dueEpoch: epoch }, { dedupeId });
      sent.add(key);
    };
    // Short backlogs first, so that a tenant's one wake is not sent behind another's many.
    const backlogs = [...Map.groupBy(due, ({ tenant }) => tenant).values()].sort(
      (a, b) => a.length - b.length,
    );
    try {
      await Promise.all(backlogs.flat().map(wake));
    } finally {
      this.#sent = sent;
    }
  }
}
