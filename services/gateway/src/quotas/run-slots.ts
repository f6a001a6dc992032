import { setTimeout as sleep } from "node:timers/promises";
import type { Bus } from "@reprise/bus";
import { QuotaError, type RunRef } from "@reprise/contracts";
import { z } from "zod";
import { TenantBatcher } from "./tenant-batcher.ts";
import { type RunTimes, stillUnfinished, unfinishedRuns } from "./unfinished-runs.ts";

const KEY = "quota.runs";
/** Keeps a full tenant that goes on asking from having its journals read without a break. */
const PAUSE_MS_PER_SLOT = 1;
const RETRY_AFTER_MS = 1000;
/** The record is written at each start, so it is also pruned whenever it has grown by this much, or by half. */
const PRUNING_STEP = 256;

const stored = z.object({
  format: z.literal(1),
  slots: z.array(z.tuple([z.string(), z.number()])),
  pruneAt: z.number().default(PRUNING_STEP),
});

interface SlotRecord {
  readonly slots: RunTimes;
  readonly pruneAt: number;
  readonly revision: number;
}

function afterPruning(slots: RunTimes, revision: number): SlotRecord {
  return { slots, revision, pruneAt: slots.size + Math.max(PRUNING_STEP, Math.ceil(slots.size / 2)) };
}

interface SlotRequest {
  readonly run: string;
  readonly limit: number;
}

/**
 * The runs that a tenant has been allowed to start, in one record. Nobody has to give a slot back, so no crash can
 * lose one: when they are all taken, the journals say which runs have ended.
 */
export class RunSlots {
  readonly #batches = new TenantBatcher((tenant, requests: SlotRequest[]) => this.#grant(tenant, requests));

  constructor(private readonly bus: Bus) {}

  /** A run that has a slot keeps it, and takes no second. */
  async take({ tenant, run }: RunRef, limit: number): Promise<void> {
    if (await this.#batches.add(tenant, { run, limit })) return;
    const cause = `The tenant has as many unfinished runs as its quota allows, ${limit}. Waiting runs count too.`;
    throw new QuotaError(cause, RETRY_AFTER_MS);
  }

  /** For a run that was refused after all. */
  async release({ tenant, run }: RunRef): Promise<void> {
    for (;;) {
      const record = await this.#read(tenant);
      if (!record.slots.delete(run) || (await this.#write(tenant, record))) return;
    }
  }

  async inUse(tenant: string): Promise<number> {
    const { slots, revision } = await this.#read(tenant);
    return (revision === 0 ? slots : await stillUnfinished(this.bus, tenant, slots)).size;
  }

  /** The record is not kept up while a tenant has no such quota. */
  reset(tenant: string): Promise<void> {
    return this.bus.records.delete(tenant, KEY);
  }

  async #grant(tenant: string, requests: readonly SlotRequest[]): Promise<boolean[]> {
    for (;;) {
      const listed = await this.#read(tenant);
      const wanted = listed.slots.size + requests.length;
      const isPruningDue = wanted >= listed.pruneAt || requests.some(({ limit }) => wanted > limit);
      const record = isPruningDue
        ? afterPruning(await stillUnfinished(this.bus, tenant, listed.slots), listed.revision)
        : listed;
      const { slots } = record;
      const granted = requests.map(({ run, limit }) => {
        if (slots.size < limit) slots.set(run, Date.now());
        return slots.has(run);
      });
      const isFull = !granted.includes(true);
      if (isFull) await sleep(slots.size * PAUSE_MS_PER_SLOT);
      if (isFull || (await this.#write(tenant, record))) return granted;
    }
  }

  async #read(tenant: string): Promise<SlotRecord> {
    const record = await this.bus.records.get(tenant, KEY);
    if (!record) return afterPruning(await unfinishedRuns(this.bus, tenant), 0);
    const { slots, pruneAt } = stored.parse(JSON.parse(record.value));
    return { slots: new Map(slots), pruneAt, revision: record.revision };
  }

  async #write(tenant: string, { slots, pruneAt, revision }: SlotRecord): Promise<boolean> {
    const value = JSON.stringify({ format: 1, slots: [...slots], pruneAt });
    return (await this.bus.records.put(tenant, KEY, value, revision)) !== undefined;
  }
}
