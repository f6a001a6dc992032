import type { LogEntry } from "@reprise/bus";
import type { RunRef } from "@reprise/contracts";
import { decodeHeader } from "@reprise/journal";

/** What has passed through of a log's entries. */
export class Inventory {
  entries = 0;
  runs = 0;
  readonly #tenants = new Set<string>();
  readonly #unfinished = new Map<string, RunRef>();

  get tenants(): number {
    return this.#tenants.size;
  }

  get unfinished(): RunRef[] {
    return [...this.#unfinished.values()];
  }

  async *watch(entries: AsyncIterable<LogEntry>): AsyncGenerator<LogEntry> {
    for await (const entry of entries) {
      this.add(entry);
      yield entry;
    }
  }

  add(entry: LogEntry): void {
    this.entries += 1;
    if (entry.kind !== "message") return;
    const { topic, tenant, key: run = "" } = entry.subject;
    this.#tenants.add(tenant);
    if (topic !== "run.journal") return;
    const { previous, status } = decodeHeader(entry.payload);
    if (previous === null) this.runs += 1;
    if (status === "running" || status === "waiting")
      this.#unfinished.set(`${tenant}.${run}`, { tenant, run });
    else this.#unfinished.delete(`${tenant}.${run}`);
  }
}
