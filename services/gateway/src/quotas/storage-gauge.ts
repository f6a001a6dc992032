import type { Storage } from "@reprise/bus";
import { QuotaError, type Usage } from "@reprise/contracts";
import { within } from "@reprise/util/waiting";
import { LRUCache } from "lru-cache";

const TENANTS_MAX = 1000;
const FRESH_MS_MIN = 1000;
/** A figure is trusted this many times as long as it took to get, which bounds what a large tenant costs. */
const FRESH_MS_PER_MS_TAKEN = 20;
const MEASURE_WAIT_MS = 500;
const RETRY_AFTER_MS = 60_000;

type StoredBytes = Usage["storedBytes"];

interface Measurement {
  figure?: StoredBytes;
  freshUntil: number;
  measuring?: Promise<StoredBytes> | undefined;
}

/** How many bytes each tenant stores, as of a moment ago. Every replica measures the same log. */
export class StorageGauge {
  readonly #measurements = new LRUCache<string, Measurement>({ max: TENANTS_MAX });

  constructor(private readonly storage: Storage) {}

  /** When measuring takes long, it goes by the figure before. */
  async admit(tenant: string, limit: number): Promise<void> {
    const measurement = this.#measurementOf(tenant);
    if (performance.now() > measurement.freshUntil) await within(this.measure(tenant), MEASURE_WAIT_MS);
    const total = measurement.figure?.total ?? 0;
    if (total < limit) return;
    const cause = `The tenant stores ${total} bytes, and its quota is ${limit}. Erase runs, or ask for more.`;
    throw new QuotaError(cause, RETRY_AFTER_MS);
  }

  measure(tenant: string): Promise<StoredBytes> {
    const measurement = this.#measurementOf(tenant);
    measurement.measuring ??= this.#measure(tenant, measurement).finally(
      () => (measurement.measuring = undefined),
    );
    return measurement.measuring;
  }

  forget(tenant: string): void {
    this.#measurements.delete(tenant);
  }

  async #measure(tenant: string, measurement: Measurement): Promise<StoredBytes> {
    const startedAt = performance.now();
    const { journals, history } = await this.storage.bytes(tenant);
    const now = performance.now();
    // The first measurement of a large tenant takes far longer than those after it.
    const takenMs = measurement.figure ? now - startedAt : 0;
    measurement.freshUntil = now + Math.max(FRESH_MS_MIN, takenMs * FRESH_MS_PER_MS_TAKEN);
    measurement.figure = { journals, history, total: journals + history };
    return measurement.figure;
  }

  #measurementOf(tenant: string): Measurement {
    const measurement = this.#measurements.get(tenant) ?? { freshUntil: 0 };
    this.#measurements.set(tenant, measurement);
    return measurement;
  }
}
