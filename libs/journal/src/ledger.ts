// Each tenant's signed list of its runs, and of their removals. It is written from the index, after the fact, so no run
// waits for it.
import { hash } from "node:crypto";
import type { Streams } from "@reprise/bus";
import { instant, runId, tenantId } from "@reprise/contracts";
import { tryParseJson } from "@reprise/util/json";
import { z } from "zod";
import { seal } from "./batch.ts";
import { decodeIndexEntry, indexPages, type PlacedEntry } from "./run-index.ts";
import type { Signer } from "./signer.ts";
import { indexSubject, journalSubject, ledgerSubject } from "./subjects.ts";

/** An index entry leaves before its journal. One that is alone for this long belongs to no run. */
const JOURNAL_WAIT_MS = 60_000;

const pageBody = z.object({
  format: z.literal(1),
  tenant: tenantId,
  previous: z.string().nullable(),
  at: instant,
  /** The last index entry that has been looked at. */
  upTo: z.object({ sequence: z.number(), id: runId }).optional(),
  /** Each run's id, and when it was submitted. */
  listed: z.array(z.tuple([runId, instant])).optional(),
  expired: z.array(runId).optional(),
  erased: z.array(runId).optional(),
});
type PageBody = z.infer<typeof pageBody>;

const page = z.object({ hash: z.string(), seal, body: pageBody });
export type LedgerPage = z.infer<typeof page>;

/** Nothing for a damaged page. It is for an audit to report, and must stop no removal or export. */
export function decodeLedgerPage(text: string): LedgerPage | undefined {
  return page.safeParse(tryParseJson(text)).data;
}

export function readablePages(texts: readonly string[]): LedgerPage[] {
  return texts.flatMap((text) => decodeLedgerPage(text) ?? []);
}

/** The prefix keeps the signature of a page from passing for that of a journal. */
export const hashOfPage = (body: PageBody): string => hash("sha256", `ledger ${JSON.stringify(body)}`);

/** As they are stored, oldest first. */
export async function readLedger(streams: Streams, tenant: string): Promise<string[]> {
  return (await streams.read(ledgerSubject(tenant))).map(({ payload }) => payload);
}

export interface LedgerEntry {
  readonly createdAt: number;
  readonly removal?: "expired" | "erased";
}

/** An expired run's idempotency key can start another under the same id, and then the later one counts. */
export function entriesOf(pages: readonly LedgerPage[]): Map<string, LedgerEntry> {
  const entries = new Map<string, LedgerEntry>();
  for (const { body } of pages) {
    for (const [run, createdAt] of body.listed ?? []) {
      if (entries.get(run)?.createdAt !== createdAt) entries.set(run, { createdAt });
    }
    for (const removal of ["expired", "erased"] as const) {
      for (const run of body[removal] ?? []) {
        const entry = entries.get(run);
        if (entry) entries.set(run, { ...entry, removal });
      }
    }
  }
  return entries;
}

export class Ledger {
  readonly #streams: Streams;
  readonly #signer: Signer;

  constructor({ bus, signer }: { bus: { readonly streams: Streams }; signer: Signer }) {
    this.#streams = bus.streams;
    this.#signer = signer;
  }

  /** Lists the runs that have come since. Two that do so together may list a run twice, which does no harm. */
  async update(tenant: string): Promise<void> {
    const last = await this.#streams.last(ledgerSubject(tenant));
    const after = await this.#placeOf(tenant, last && decodeLedgerPage(last.payload)?.body.upTo);
    const known = entriesOf(after > 0 ? [] : readablePages(await readLedger(this.#streams, tenant)));
    for await (const entries of indexPages(this.#streams, tenant, after)) {
      const { looked, opened } = await this.#withJournals(tenant, entries);
      const end = looked.at(-1);
      if (!end) return;
      const fresh = opened.filter(({ id, createdAt }) => known.get(id)?.createdAt !== createdAt);
      const upTo = { sequence: end.sequence, id: end.id };
      await this.#append(tenant, { upTo, listed: fresh.map(({ id, createdAt }) => [id, createdAt]) });
      if (looked.length < entries.length) return;
    }
  }

  /** Call it while the runs are still in the index. */
  async noteRemoval(tenant: string, how: "expired" | "erased", runs: readonly string[]): Promise<void> {
    await this.update(tenant);
    await this.#append(tenant, { [how]: runs });
  }

  /** 0 if the entry is not there any more: it has been removed, or a restore has given it another sequence. */
  async #placeOf(tenant: string, upTo: PageBody["upTo"]): Promise<number> {
    if (!upTo) return 0;
    const [stored] = await this.#streams.read(indexSubject(tenant), { after: upTo.sequence - 1, limit: 1 });
    const isThere = stored?.sequence === upTo.sequence && decodeIndexEntry(stored.payload).id === upTo.id;
    return isThere ? upTo.sequence : 0;
  }

  /** It stops before an entry whose journal may be on its way. */
  async #withJournals(
    tenant: string,
    entries: PlacedEntry[],
  ): Promise<Record<"looked" | "opened", PlacedEntry[]>> {
    const opened: PlacedEntry[] = [];
    for (const [index, entry] of entries.entries()) {
      if (await this.#streams.last(journalSubject({ tenant, run: entry.id }))) opened.push(entry);
      else if (Date.now() - entry.createdAt < JOURNAL_WAIT_MS)
        return { looked: entries.slice(0, index), opened };
    }
    return { looked: entries, opened };
  }

  async #append(tenant: string, content: Partial<PageBody>): Promise<void> {
    const subject = ledgerSubject(tenant);
    for (;;) {
      const last = await this.#streams.last(subject);
      const before = last && decodeLedgerPage(last.payload);
      const chained = {
        format: 1,
        tenant,
        previous: before?.hash ?? null,
        at: Date.now(),
        upTo: before?.body.upTo,
      };
      // Parsing puts the keys in the order in which a reader will hash them.
      const body = pageBody.parse({ ...chained, ...content });
      const bodyHash = hashOfPage(body);
      const text = JSON.stringify({ hash: bodyHash, seal: this.#signer.sign(bodyHash), body });
      const appended = await this.#streams.append(subject, text, { after: last?.sequence ?? 0 });
      if (appended.kind !== "conflict") return;
    }
  }
}
