import type { Storage } from "@reprise/bus";
import { QuotaError, type Usage } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";
import { LRUCache } from "lru-cache";

const TENANTS_MAX = 1000;
const FRESH_MS_MIN = 1000;
/** A figure is trusted this many times as long as it took to get, which bounds what a large tenant costs. */
const FRESH_MS_PER_MS_TAKEN = 20;
const PATIENCE_MS = 500;
const RETRY_AFTER_MS = 60_000;

type Figure = Usage["storedBytes"];

interface Reading {
  figure?: Figure;
  freshUntil: number;
  measuring?: Promise<Figure> | undefined;
}

/** How many bytes each tenant stores, as of a moment ago. Every replica measures the same log. */
export class StorageGauge {
  readonly #storage: Storage;
  readonly #readings = new LRUCache<string, Reading>({ max: TENANTS_MAX });

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  /** When measuring takes long, it goes by the figure before. */
  async admit(tenant: string, limit: number): Promise<void> {
    const reading = this.#readingOf(tenant);
    if (performance.now() > reading.freshUntil) await within(this.measure(tenant), PATIENCE_MS);
    const total = reading.figure?.total ?? 0;
    if (total < limit) return;
    const cause = `The tenant stores ${total} bytes, and its quota is ${limit}. Erase runs, or ask for more.`;
    throw new QuotaError(cause, RETRY_AFTER_MS);
  }

  measure(tenant: string): Promise<Figure> {
    const reading = this.#readingOf(tenant);
    reading.measuring ??= this.#measure(tenant, reading).finally(() => (reading.measuring = undefined));
    return reading.measuring;
  }

  forget(tenant: string): void {
    this.#readings.delete(tenant);
  }

  async #measure(tenant: string, reading: Reading): Promise<Figure> {
    const startedAt = performance.now();
    const { journals, history } = await this.#storage.bytes(tenant);
    const now = performance.now();
    // The first measurement of a large tenant takes far longer than those after it.
    const takenMs = reading.figure ? now - startedAt : 0;
    reading.freshUntil = now + Math.max(FRESH_MS_MIN, takenMs * FRESH_MS_PER_MS_TAKEN);
    reading.figure = { journals, history, total: journals + history };
    return reading.figure;
  }

  #readingOf(tenant: string): Reading {
    const reading = this.#readings.get(tenant) ?? { freshUntil: 0 };
    this.#readings.set(tenant, reading);
    return reading;
  }
}
