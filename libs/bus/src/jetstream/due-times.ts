import type { DueKey, DueRun, DueTimes } from "../port.ts";
import { checkDueRun } from "../rules.ts";
import type { Connection } from "./connection.ts";
import { token, tokenAt } from "./names.ts";
import { scanAll } from "./scan.ts";
import { type DueEntry, Soonest } from "./soonest.ts";
import type { Stream } from "./stream.ts";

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
  #soonest = new Soonest(ENTRIES_REMEMBERED);
  #readUpTo = 0;
  #isSuspect = false;
  #sweeps: Promise<unknown> = Promise.resolve();

  constructor(connection: Connection, stream: Stream) {
    this.#stream = stream;
    // A server that crashed may bring back entries or reuse sequences.
    connection.onReconnect(() => (this.#isSuspect = true));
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
    const sweep = this.#sweeps.then(() => this.#sweep(now, limit));
    this.#sweeps = sweep.catch(() => {});
    return sweep;
  }

  async #sweep(now: number, limit: number): Promise<DueRun[]> {
    if (this.#isSuspect) this.#forget(limit);
    let found = await this.#findDue(now, limit);
    if (found.length < limit && now >= this.#soonest.horizon) {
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
    this.#soonest = new Soonest(Math.max(limit, ENTRIES_REMEMBERED));
    this.#readUpTo = 0;
    this.#isSuspect = false;
  }

  async #findDue(now: number, limit: number): Promise<DueEntry[]> {
    const soonest = this.#soonest;
    const last = await this.#stream.lastSequence();
    await scanAll(this.#stream, ">", { first: this.#readUpTo + 1, last }, ({ subject, sequence, data }) =>
      soonest.add({ subject, sequence, dueAt: Number(data.toString()) }),
    );
    this.#readUpTo = last;

    // Clearing leaves no message behind, so each candidate is checked.
    const candidates = soonest.dueBy(now);
    const found: DueEntry[] = [];
    while (candidates.length > 0 && found.length < limit) {
      const batch = candidates.splice(0, Math.min(limit - found.length, CHECKS_AT_ONCE));
      const stored = await Promise.all(batch.map(({ sequence }) => this.#stream.at(sequence)));
      batch.forEach((entry, index) => (stored[index] ? found.push(entry) : soonest.remove(entry)));
    }
    return found;
  }
}
