import type { Records } from "@reprise/bus";
import { SPECULATION_RECORD, type SpeculationTotals, speculationTotals } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";

export type Entry = Partial<SpeculationTotals>;

function sum(totals: SpeculationTotals, entry: Entry): SpeculationTotals {
  return {
    fetched: totals.fetched + (entry.fetched ?? 0),
    hits: totals.hits + (entry.hits ?? 0),
    wasted: totals.wasted + (entry.wasted ?? 0),
    savedMs: totals.savedMs + (entry.savedMs ?? 0),
    pausedUntil: entry.pausedUntil ?? totals.pausedUntil,
  };
}

/** Adds this executor's figures to each tenant's shared record, in the background. */
export class TotalsWriter {
  readonly #records: Records;
  readonly #logger: Logger;
  readonly #unwritten = new Map<string, Entry[]>();
  #writing: Promise<void> = Promise.resolve();

  constructor(records: Records, logger: Logger) {
    this.#records = records;
    this.#logger = logger;
  }

  add(tenant: string, entry: Entry): void {
    const waiting = this.#unwritten.get(tenant);
    if (waiting) return void waiting.push(entry);
    this.#unwritten.set(tenant, [entry]);
    this.#writing = this.#writing
      .then(() => this.#write(tenant))
      .catch((error: unknown) => this.#logger.warn({ err: error, tenant }, "Speculation figures were lost"));
  }

  flushed(): Promise<void> {
    return this.#writing;
  }

  async #write(tenant: string): Promise<void> {
    const entries = this.#unwritten.get(tenant) ?? [];
    this.#unwritten.delete(tenant);
    for (;;) {
      const stored = await this.#records.get(tenant, SPECULATION_RECORD);
      const totals = entries.reduce(sum, speculationTotals.parse(JSON.parse(stored?.value ?? "{}")));
      const revision = await this.#records.put(
        tenant,
        SPECULATION_RECORD,
        JSON.stringify(totals),
        stored?.revision ?? 0,
      );
      if (revision !== undefined) return;
    }
  }
}
