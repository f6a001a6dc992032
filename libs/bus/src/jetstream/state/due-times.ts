import pLimit from "p-limit";
import { checkDueRun } from "../../port/limits.ts";
import type { DueKey, DueRun, DueTimes } from "../../port/port.ts";
import type { Connection } from "../client/connection.ts";
import { token, tokenAt } from "../stream/names.ts";
import { scanAll } from "../stream/scan.ts";
import type { Message, Stream } from "../stream/stream.ts";
import { type DueEntry, EarliestEntries } from "./earliest-entries.ts";

const ENTRIES_REMEMBERED = 1_000;
const CHECKS_AT_ONCE = 64;

function subjectOf({ tenant, run, epoch }: DueKey): string {
  return `due.${token(tenant)}.${token(run)}.${epoch}`;
}

function entryOf({ subject, sequence, data }: Message): DueEntry {
  return { subject, sequence, dueAt: Number(data.toString()) };
}

/**
 * One message for each waiting run, holding its time. A sweeper remembers only each tenant's earliest entries. Each
 * sweep reads what was set since the last; a tenant's index is read again only when time passes what it remembers.
 */
export class JetStreamDueTimes implements DueTimes {
  readonly #stream: Stream;
  readonly #oneAtATime = pLimit(1);
  readonly #earliest = new Map<string, EarliestEntries>();
  #readUpTo = 0;
  #isStale = false;

  constructor(connection: Connection, stream: Stream) {
    this.#stream = stream;
    // A server that crashed may bring back entries or reuse sequences.
    connection.onReconnect(() => (this.#isStale = true));
  }

  async set(entry: DueRun): Promise<void> {
    checkDueRun(entry);
    await this.#stream.publish(subjectOf(entry), String(entry.dueAt));
  }

  async clear(key: DueKey, dueAt?: number): Promise<void> {
    const message = await this.#stream.last(subjectOf(key));
    if (!message || (dueAt !== undefined && Number(message.data.toString()) !== dueAt)) return;
    // By sequence, so that a time set meanwhile stays.
    await this.#stream.remove(message.sequence);
  }

  due(now: number, limitPerTenant: number): Promise<DueRun[]> {
    return this.#oneAtATime(async () => {
      await this.#readNew();
      const found = await Promise.all(
        [...this.#earliest].map(([tenant, earliest]) => this.#sweep(tenant, earliest, now, limitPerTenant)),
      );
      return found.flat().map(({ subject, dueAt }) => ({
        tenant: tokenAt(subject, 1),
        run: tokenAt(subject, 2),
        epoch: Number(tokenAt(subject, 3)),
        dueAt,
      }));
    });
  }

  async #readNew(): Promise<void> {
    if (this.#isStale) {
      this.#earliest.clear();
      this.#readUpTo = 0;
      this.#isStale = false;
    }
    const last = await this.#stream.lastSequence();
    await scanAll(this.#stream, ">", { first: this.#readUpTo + 1, last }, (message) => {
      const tenant = tokenAt(message.subject, 1);
      const earliest = this.#earliest.get(tenant) ?? new EarliestEntries(ENTRIES_REMEMBERED);
      this.#earliest.set(tenant, earliest);
      earliest.add(entryOf(message));
    });
    this.#readUpTo = last;
  }

  async #sweep(tenant: string, earliest: EarliestEntries, now: number, limit: number): Promise<DueEntry[]> {
    const found = await this.#findDue(earliest, now, limit);
    if (earliest.isIndexEmpty) this.#earliest.delete(tenant);
    if (found.length === limit || now < earliest.horizon) return found;

    const reread = new EarliestEntries(Math.max(limit, ENTRIES_REMEMBERED));
    const span = { first: 1, last: this.#readUpTo };
    await scanAll(this.#stream, `due.${token(tenant)}.>`, span, (message) => reread.add(entryOf(message)));
    this.#earliest.set(tenant, reread);
    return this.#findDue(reread, now, limit);
  }

  /** Clearing leaves no message behind, so each candidate is checked. */
  async #findDue(earliest: EarliestEntries, now: number, limit: number): Promise<DueEntry[]> {
    const candidates = earliest.dueBy(now);
    const found: DueEntry[] = [];
    while (candidates.length > 0 && found.length < limit) {
      const batch = candidates.splice(0, Math.min(limit - found.length, CHECKS_AT_ONCE));
      const stored = await Promise.all(batch.map(({ sequence }) => this.#stream.at(sequence)));
      batch.forEach((entry, index) => (stored[index] ? found.push(entry) : earliest.remove(entry)));
    }
    return found;
  }
}
