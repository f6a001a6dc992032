import type { Bus, Streams } from "@reprise/bus";
import type { PendingDecision } from "@reprise/contracts";
import { pendingDecisionsOf } from "@reprise/run";
import pLimit from "p-limit";
import { decodeHeader } from "./batch.ts";
import { readDecisionIndex } from "./decision-index.ts";
import { Journals } from "./journals.ts";
import { journalSubject } from "./subjects.ts";

const ENTRIES_PER_READ = 1000;
const READS_AT_ONCE = 32;

/** A run that may have open decisions. */
interface Candidate {
  /** Indexed, and not yet seen closed. The index is written first, so the journal may not know one yet. */
  readonly unclosed: Set<string>;
  expiresAt: number;
  /** The sequence of the batch as of which `pending` holds. */
  sequence: number;
  pending: PendingDecision[];
}

/** One tenant's open decisions. Each look reads the index's new entries, and the journals that have changed. */
export class OpenDecisions {
  readonly #streams: Streams;
  readonly #journals: Journals;
  readonly #tenant: string;
  readonly #candidates = new Map<string, Candidate>();
  readonly #oneAtATime = pLimit(1);
  #indexedUpTo = 0;

  constructor(bus: Pick<Bus, "streams" | "signals">, tenant: string) {
    this.#streams = bus.streams;
    this.#journals = new Journals(bus);
    this.#tenant = tenant;
  }

  /** Oldest first. */
  list(now: number): Promise<PendingDecision[]> {
    return this.#oneAtATime(async () => {
      await this.#readIndex(now);
      await pLimit(READS_AT_ONCE).map(this.#candidates, async ([run, candidate]) => {
        const isAlive = candidate.expiresAt > now && (await this.#refresh(run, candidate));
        if (!isAlive) this.#candidates.delete(run);
      });
      return [...this.#candidates.values()]
        .flatMap(({ pending }) => pending)
        .filter(({ decision }) => decision.expiresAt > now)
        .sort((a, b) => a.openedAt - b.openedAt);
    });
  }

  async #readIndex(now: number): Promise<void> {
    for (;;) {
      const range = { after: this.#indexedUpTo, limit: ENTRIES_PER_READ };
      const entries = await readDecisionIndex(this.#streams, this.#tenant, range);
      for (const { sequence, run, decisions, expiresAt } of entries) {
        this.#indexedUpTo = sequence;
        if (expiresAt <= now) continue;
        const candidate = this.#candidates.get(run) ?? {
          unclosed: new Set(),
          expiresAt,
          sequence: 0,
          pending: [],
        };
        for (const id of decisions) candidate.unclosed.add(id);
        candidate.expiresAt = Math.max(candidate.expiresAt, expiresAt);
        this.#candidates.set(run, candidate);
      }
      if (entries.length < ENTRIES_PER_READ) return;
    }
  }

  /** Gives whether the run is still worth watching. */
  async #refresh(run: string, candidate: Candidate): Promise<boolean> {
    const ref = { tenant: this.#tenant, run };
    const last = await this.#streams.last(journalSubject(ref));
    if (last?.sequence === candidate.sequence) return true;
    if (last && !["running", "waiting"].includes(decodeHeader(last.payload).status)) return false;

    const journal = last && (await this.#journals.load(ref));
    candidate.pending = journal ? pendingDecisionsOf(journal.state) : [];
    if (!journal) return true;
    candidate.sequence = journal.head.sequence;
    for (const [id, { status }] of journal.state.decisions) {
      if (status !== "open") candidate.unclosed.delete(id);
    }
    return candidate.unclosed.size > 0;
  }
}
