import type { Journal, Journals } from "@reprise/journal";
import { LRUCache } from "lru-cache";
import { findJournal } from "./find-journal.ts";

const JOURNALS_MAX = 100;
const BYTES_MAX = 32 * 1024 * 1024;
const KEPT_MS = 10_000;

/** A client asks about one run again and again. Each time only the batches that are new are read. */
export class RecentJournals {
  readonly #journals: Journals;
  readonly #kept = new LRUCache<string, Journal>({
    max: JOURNALS_MAX,
    maxSize: BYTES_MAX,
    ttl: KEPT_MS,
    ttlAutopurge: true,
  });

  constructor({ journals }: { readonly journals: Journals }) {
    this.#journals = journals;
  }

  /** As up to date as a journal that was read whole. */
  async find(tenant: string, run: string): Promise<Journal> {
    const key = `${tenant}.${run}`;
    const kept = this.#kept.get(key);
    if (kept) {
      await this.#journals.refresh(kept);
      return kept;
    }
    const journal = await findJournal(this.#journals, tenant, run);
    this.#kept.set(key, journal, { size: journal.head.bytes });
    return journal;
  }

  forget(tenant: string): void {
    const keys = [...this.#kept.keys()].filter((key) => key.startsWith(`${tenant}.`));
    for (const key of keys) this.#kept.delete(key);
  }
}
