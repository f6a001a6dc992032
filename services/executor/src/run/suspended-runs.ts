import type { RunRef } from "@reprise/contracts";
import type { Journal, Journals } from "@reprise/journal";
import { LRUCache } from "lru-cache";
import type { SuspendedProgram } from "../program/program-runner.ts";
import type { ReadIndex } from "../writes/read-index.ts";

const RUNS_MAX = 8;
const JOURNAL_BYTES_MAX = 16 * 1024 * 1024;
const KEPT_MS = 30_000;

/** All of it follows from the journal, and takes longer to make again the longer that is. */
export interface SuspendedRun {
  readonly journal: Journal;
  readonly program: SuspendedProgram;
  readonly reads: ReadIndex;
}

interface Dependencies {
  readonly journals: Journals;
  readonly executor: { readonly slots: number };
}

const keyOf = ({ tenant, run }: RunRef): string => `${tenant}.${run}`;

/**
 * The runs that this executor let go last, so that one that soon comes back need not be replayed. None is claimed:
 * whatever was appended meanwhile, by any executor, is read from the log and given to the program.
 */
export class SuspendedRuns {
  readonly #journals: Journals;
  readonly #slots: number;
  readonly #kept: LRUCache<string, SuspendedRun>;
  readonly #taken = new WeakSet<SuspendedRun>();

  constructor({ journals, executor }: Dependencies) {
    this.#journals = journals;
    this.#slots = executor.slots;
    this.#kept = new LRUCache({
      max: RUNS_MAX,
      maxSize: JOURNAL_BYTES_MAX,
      sizeCalculation: ({ journal }) => journal.head.bytes,
      ttl: KEPT_MS,
      ttlAutopurge: true,
      dispose: (run) => {
        if (!this.#taken.has(run)) run.program.close();
      },
    });
  }

  keep(run: SuspendedRun): void {
    const key = keyOf(run.journal.ref);
    if (!this.#kept.set(key, run).has(key)) run.program.close();
  }

  /** Like `Journals.load`, but of a kept run it reads only what is new. */
  async load(ref: RunRef): Promise<Journal | undefined> {
    const kept = this.#kept.peek(keyOf(ref))?.journal;
    if (!kept) return this.#journals.load(ref);
    // A copy, since a writer's compare-and-set is only sound on a journal that nobody else advances.
    const journal = kept.copy();
    try {
      await this.#journals.refresh(journal);
    } catch (error) {
      this.#kept.delete(keyOf(ref));
      throw error;
    }
    if (journal.state.outcome) this.#kept.delete(keyOf(ref));
    return journal;
  }

  /** The caller closes its program. A journal that was read before the run was let go is of no use to it. */
  take(journal: Journal): SuspendedRun | undefined {
    const run = this.#kept.get(keyOf(journal.ref));
    if (!run || run.journal.head.sequence > journal.head.sequence) return undefined;
    this.#taken.add(run);
    this.#kept.delete(keyOf(journal.ref));
    return run;
  }

  /** Kept runs use only the memory that free slots leave, so the oldest go as slots fill. */
  makeRoom(heldCount: number): void {
    while (this.#kept.size > Math.max(0, this.#slots - heldCount)) this.#kept.pop();
  }

  forget(tenant: string): void {
    const keys = [...this.#kept.keys()].filter((key) => key.startsWith(`${tenant}.`));
    for (const key of keys) this.#kept.delete(key);
  }
}
