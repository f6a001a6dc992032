import type { Bus, Streams } from "@reprise/bus";
import type { Inbox, PendingDecision } from "@reprise/contracts";
import { pendingDecisionsOf } from "@reprise/run";
import pLimit from "p-limit";
import { decodeHeader } from "./batch.ts";
import { readDecisionIndex } from "./decision-index.ts";
import { Journals } from "./journals.ts";
import { journalSubject } from "./subjects.ts";

const ENTRIES_PER_READ = 1000;
const READS_AT_ONCE = 32;
/** A list of fewer runs is checked whole, so that its total is exact. */
const RUNS_CHECKED_MIN = 100;

/** A decision that the index shows open. The index is written first, so the journal may not know it yet. */
interface Indexed {
  readonly run: string;
  readonly expiresAt: number;
}

interface CheckedRun {
  /** Of the batch as of which `pending` holds. */
  readonly sequence: number;
  readonly pending: readonly PendingDecision[];
}

const keyOf = (run: string, decision: string): string => JSON.stringify([run, decision]);

/** One tenant's open decisions. Each look reads the index's new entries, and only the journals of those that it shows. */
export class OpenDecisions {
  readonly #streams: Streams;
  readonly #journals: Journals;
  readonly #tenant: string;
  /** Oldest first. */
  readonly #indexed = new Map<string, Indexed>();
  readonly #oneAtATime = pLimit(1);
  #checked = new Map<string, CheckedRun>();
  #indexedUpTo = 0;

  constructor(bus: Pick<Bus, "streams" | "signals">, tenant: string) {
    this.#streams = bus.streams;
    this.#journals = new Journals(bus);
    this.#tenant = tenant;
  }

  /** The oldest, and how many there are in all. */
  list(now: number, limit: number): Promise<Inbox> {
    return this.#oneAtATime(async () => {
      await this.#readIndex(now);
      for (const [key, { expiresAt }] of this.#indexed) if (expiresAt <= now) this.#indexed.delete(key);
      const unchecked = [...Map.groupBy(this.#indexed, ([, { run }]) => run)];
      const checked = new Map<string, CheckedRun>();
      while (unchecked.length > 0 && checked.size < Math.max(limit, RUNS_CHECKED_MIN)) {
        const checks = unchecked.splice(0, READS_AT_ONCE).map(async ([run, entries]) => {
          const found = await this.#check(
            run,
            entries.map(([key]) => key),
          );
          if (found?.pending.length) checked.set(run, found);
        });
        await Promise.all(checks);
      }
      this.#checked = checked;
      const pending = [...checked.values()]
        .flatMap((run) => run.pending)
        .filter(({ decision }) => decision.expiresAt > now)
        .sort((a, b) => a.openedAt - b.openedAt);
      const total = unchecked.reduce((sum, [, entries]) => sum + entries.length, pending.length);
      return { decisions: pending.slice(0, limit), total };
    });
  }

  async #readIndex(now: number): Promise<void> {
    for (;;) {
      const range = { after: this.#indexedUpTo, limit: ENTRIES_PER_READ };
      const entries = await readDecisionIndex(this.#streams, this.#tenant, range);
      for (const { sequence, run, decisions, closed = [], expiresAt } of entries) {
        this.#indexedUpTo = sequence;
        for (const id of closed) this.#indexed.delete(keyOf(run, id));
        if (expiresAt > now)
          for (const id of decisions) this.#indexed.set(keyOf(run, id), { run, expiresAt });
      }
      if (entries.length < ENTRIES_PER_READ) return;
    }
  }

  /** Also forgets those of the run's `keys` that its journal shows closed. */
  async #check(run: string, keys: readonly string[]): Promise<CheckedRun | undefined> {
    const ref = { tenant: this.#tenant, run };
    const last = await this.#streams.last(journalSubject(ref));
    if (!last) return undefined;
    const known = this.#checked.get(run);
    if (last.sequence === known?.sequence) return known;
    if (!["running", "waiting"].includes(decodeHeader(last.payload).status)) {
      for (const key of keys) this.#indexed.delete(key);
      return undefined;
    }
    const journal = await this.#journals.load(ref);
    if (!journal) return undefined;
    for (const [id, { status }] of journal.state.decisions) {
      if (status !== "open") this.#indexed.delete(keyOf(run, id));
    }
    return { sequence: journal.head.sequence, pending: pendingDecisionsOf(journal.state) };
  }
}
