import pLimit from "p-limit";
import { checkDueRun } from "../../port/limits.ts";
import type { DueKey, DueRun, DueTimes } from "../../port/port.ts";
import type { Connection } from "../client/connection.ts";
import { token, tokenAt } from "../stream/names.ts";
import { scanAll } from "../stream/scan.ts";
import type { Stream } from "../stream/stream.ts";
import { type DueEntry, EarliestEntries } from "./earliest-entries.ts";

const ENTRIES_REMEMBERED = 1_000;
const CHECKS_AT_ONCE = 64;

function subjectOf({ tenant, run, epoch }: DueKey): string {
  return `due.${token(tenant)}.${token(run)}.${epoch}`;
}

/**
 * One message for each waiting run, holding its time. A sweeper remembers only the earliest entries. Each sweep
 * reads what was set since the last; the whole index is read again only when time passes what it remembers.
 */
export class JetStreamDueTimes implements DueTimes {
  readonly #stream: Stream;
  readonly #oneAtATime = pLimit(1);
  #earliest = new EarliestEntries(ENTRIES_REMEMBERED);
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

  due(now: number, limit: number): Promise<DueRun[]> {
    return this.#oneAtATime(() => this.#sweep(now, limit));
  }

  async #sweep(now: number, limit: number): Promise<DueRun[]> {
    if (this.#isStale) this.#forget(limit);
    let found = await this.#findDue(now, limit);
    if (found.length < limit && now >= this.#earliest.horizon) {
      this.#forget(limit);
      found = await this.#findDue(now, limit);
    }
    return found.map(({ subject, dueAt }) => ({
      tenant: tokenAt(subject, 1),
      run: tokenAt(subject, 2),
      epoch: Number(tokenAt(subject, 3)),
      dueAt,
    }));
  }

  #forget(limit: number): void {
    this.#earliest = new EarliestEntries(Math.max(limit, ENTRIES_REMEMBERED));
    this.#readUpTo = 0;
    this.#isStale = false;
  }

  async #findDue(now: number, limit: number): Promise<DueEntry[]> {
    const earliest = this.#earliest;
    const last = await this.#stream.lastSequence();
    await scanAll(this.#stream, ">", { first: this.#readUpTo + 1, last }, ({ subject, sequence, data }) =>
      earliest.add({ subject, sequence, dueAt: Number(data.toString()) }),
    );
    this.#readUpTo = last;

    // Clearing leaves no message behind, so each candidate is checked.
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
