import { setTimeout as sleep } from "node:timers/promises";
import type { Bus } from "@reprise/bus";
import { QuotaError, type RunRef } from "@reprise/contracts";
import { type Journals, runPhaseOf } from "@reprise/journal";
import pLimit from "p-limit";
import { z } from "zod";
import { TenantBatcher } from "./tenant-batcher.ts";

const KEY = "quota.runs";
/** A slot whose run has no journal by then was taken by a gateway that died. */
export const OPENING_MS_MAX = 60_000;
const CHECKS_AT_ONCE = 32;
/** Keeps a full tenant that goes on asking from having its journals read without a break. */
const PAUSE_MS_PER_SLOT = 1;
const RETRY_AFTER_MS = 1000;
/** The record is written at each start, so it is also pruned whenever it has grown by this much. */
const PRUNING_STEP = 256;
const LISTED_MAX = 2000;

const stored = z.object({ format: z.literal(1), slots: z.array(z.tuple([z.string(), z.number()])) });

/** When each was taken, by run. */
type Slots = Map<string, number>;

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

  constructor(
    private readonly bus: Bus,
    private readonly journals: Journals,
  ) {}

  /** A run that has a slot keeps it, and takes no second. */
  async take({ tenant, run }: RunRef, limit: number): Promise<void> {
    if (await this.#batches.add(tenant, { run, limit })) return;
    const cause = `The tenant has as many unfinished runs as its quota allows, ${limit}. Waiting runs count too.`;
    throw new QuotaError(cause, RETRY_AFTER_MS);
  }

  /** For a run that was refused after all. */
  async release({ tenant, run }: RunRef): Promise<void> {
    for (;;) {
      const { slots, revision } = await this.#read(tenant);
      if (!slots.delete(run) || (await this.#write(tenant, slots, revision))) return;
    }
  }

  async inUse(tenant: string): Promise<number> {
    return (await this.#stillInUse(tenant, (await this.#read(tenant)).slots)).size;
  }

  /** The record is not kept up while a tenant has no such quota. */
  reset(tenant: string): Promise<void> {
    return this.bus.records.delete(tenant, KEY);
  }

  /** Among the tenant's latest, whether or not they took a slot. */
  async unfinishedRuns(tenant: string): Promise<string[]> {
    const { runs } = await this.journals.list(tenant, { limit: LISTED_MAX });
    return runs.filter(({ status }) => status === "running" || status === "waiting").map(({ id }) => id);
  }

  async #grant(tenant: string, requests: readonly SlotRequest[]): Promise<boolean[]> {
    for (;;) {
      const { slots: listed, revision } = await this.#read(tenant);
      const isTight = requests.some(({ limit }) => listed.size + requests.length > limit);
      const isPruningDue = (listed.size % PRUNING_STEP) + requests.length >= PRUNING_STEP;
      const slots = isTight || isPruningDue ? await this.#stillInUse(tenant, listed) : listed;
      const granted = requests.map(({ run, limit }) => {
        if (slots.size < limit) slots.set(run, Date.now());
        return slots.has(run);
      });
      if (!granted.includes(true)) await sleep(slots.size * PAUSE_MS_PER_SLOT);
      const isUnchanged = !granted.includes(true) && revision > 0;
      if (isUnchanged || (await this.#write(tenant, slots, revision))) return granted;
    }
  }

  async #stillInUse(tenant: string, slots: Slots): Promise<Slots> {
    const kept = await pLimit(CHECKS_AT_ONCE).map(slots, async (slot) => {
      const [run, takenAt] = slot;
      const status = await runPhaseOf(this.bus.streams, { tenant, run });
      const isOpening = status === "absent" && Date.now() - takenAt < OPENING_MS_MAX;
      return status === "unfinished" || isOpening ? [slot] : [];
    });
    return new Map(kept.flat());
  }

  async #read(tenant: string): Promise<{ slots: Slots; revision: number }> {
    const record = await this.bus.records.get(tenant, KEY);
    if (record)
      return { slots: new Map(stored.parse(JSON.parse(record.value)).slots), revision: record.revision };
    return { slots: new Map((await this.unfinishedRuns(tenant)).map((run) => [run, 0])), revision: 0 };
  }

  async #write(tenant: string, slots: Slots, revision: number): Promise<boolean> {
    const value = JSON.stringify({ format: 1, slots: [...slots] });
    return (await this.bus.records.put(tenant, KEY, value, revision)) !== undefined;
  }
}
