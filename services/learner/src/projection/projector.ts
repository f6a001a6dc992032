import { randomUUID } from "node:crypto";
import type { Deletions } from "@reprise/control";
import { Slicer } from "@reprise/util/slicing";
import { type Database, deleteRows } from "../database/database.ts";
import type { TenantTransaction } from "../database/schema.ts";
import { toStored } from "../database/stored-text.ts";
import type { Extraction, Share } from "../episodes/episode.ts";
import { extractFromImport, extractFromRun } from "../episodes/extraction.ts";
import { addToGraph, graphOf, removeUserEdge } from "../graph/graph-store.ts";
import type { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import { addToShapes } from "../shapes/shape-store.ts";
import { FORGOTTEN_AT_ONCE, forgetSome, renumber, type TraceSelection } from "./forgetting.ts";
import type { History, HistoryEntry } from "./history.ts";

const ENTRIES_A_TRANSACTION = 16;
const TRACES_A_STATEMENT = 250;

interface Dependencies {
  readonly database: Database;
  readonly history: History;
  readonly deletions: Deletions;
  readonly generalizer: ProgramGeneralizer;
}

interface Cursor {
  readonly sequence: number;
  readonly position: number;
  readonly generation: string;
}

/** `era` names the tenant's latest deletion. Rows from before it, which wait to be removed, are never used. */
async function lockCursor(db: TenantTransaction, tenant: string, era: string): Promise<Cursor> {
  const cursor = await db
    .insertInto("cursors")
    .values({ tenant, sequence: 0, position: 0, generation: `${era}/${randomUUID()}` })
    .onConflict((conflict) => conflict.column("tenant").doUpdateSet({ tenant }))
    .returning(["sequence", "position", "generation"])
    .executeTakeFirstOrThrow();
  if (cursor.generation.startsWith(`${era}/`)) return cursor;
  await deleteRows(db, tenant);
  return lockCursor(db, tenant, era);
}

/** Stores the extractions that are new, and gives the position after them. */
async function count(
  db: TenantTransaction,
  tenant: string,
  extractions: Extraction[],
  position: number,
): Promise<number> {
  const ids = extractions.map(({ episode }) => episode.id);
  const known = await db
    .selectFrom("traces")
    .select("id")
    .where("tenant", "=", tenant)
    .where("id", "in", ids)
    .execute();
  const seen = new Set(known.map(({ id }) => id));
  const fresh = extractions.filter(({ episode }) => !seen.has(episode.id) && seen.add(episode.id));
  if (fresh.length === 0) return position;

  const rows = fresh.map(
    ({ episode, calls, importedAt, skipped, operationLinks, source, toolResults = [] }, i) => ({
      tenant,
      id: episode.id,
      position: position + i + 1,
      at: Math.round(episode.at),
      intent: toStored(episode.intent),
      success: episode.success,
      episode: JSON.stringify(episode),
      calls: JSON.stringify(calls),
      share: JSON.stringify({
        skipped,
        operationLinks,
        source,
        definitions: toolResults.map(({ definition }) => definition),
      } satisfies Share),
      retained_from: Math.round(importedAt ?? episode.at),
    }),
  );
  await db.insertInto("traces").values(rows).execute();
  await addToGraph(db, tenant, graphOf(fresh));
  await addToShapes(
    db,
    tenant,
    fresh.flatMap(({ toolResults = [] }) => toolResults),
  );
  return position + fresh.length;
}

async function applyEdges(db: TenantTransaction, tenant: string, entries: HistoryEntry[]): Promise<void> {
  for (const { event, at } of entries) {
    if (event.type === "edge.withdrawn") await removeUserEdge(db, tenant, [event.from, event.to]);
    if (event.type !== "edge.declared") continue;
    const ends = { from_node: event.from, to_node: event.to };
    const edge = { ...ends, kind: "data", source: "user", count: 0, last_seen_at: at } as const;
    await addToGraph(db, tenant, { nodes: [], edges: [edge] });
  }
}

/**
 * Copies history into the tables. Rows and cursor change in one transaction that holds the cursor's lock, so each
 * entry is applied once, however many replicas try and whatever is killed.
 */
export class Projector {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Includes all that was appended before the call. */
  async catchUp(tenant: string): Promise<Cursor> {
    const goal = await this.#deps.history.lastSequence(tenant);
    let cursor = await this.#locked(tenant, async (_db, locked) => locked);
    while (cursor.sequence < goal) {
      const entries = await this.#deps.history.read(tenant, cursor.sequence, ENTRIES_A_TRANSACTION);
      if (entries.length === 0) break;
      cursor = await this.#apply(tenant, cursor, entries, await this.#extract(entries));
    }
    return cursor;
  }

  /** Empties every table of this tenant's rows. The next catch-up starts from the first entry. */
  reset(tenant: string): Promise<void> {
    return this.#locked(tenant, (db) => deleteRows(db, tenant));
  }

  /**
   * Call it once the traces have left the history, and say if any did: a projection may have read them before. It
   * gives how many had been counted.
   */
  async forget(tenant: string, selection: TraceSelection, hasHistoryChanged = true): Promise<number> {
    for (let total = 0; ;) {
      const forgotten = await this.#locked(tenant, async (db, cursor) => {
        const some = await forgetSome(db, tenant, selection);
        if (some === 0 && !hasHistoryChanged) return 0;
        const position = some > 0 ? await renumber(db, tenant) : cursor.position;
        const generation = cursor.generation.replace(/[^/]*$/, randomUUID());
        await db.updateTable("cursors").set({ position, generation }).where("tenant", "=", tenant).execute();
        return some;
      });
      total += forgotten;
      if (forgotten < FORGOTTEN_AT_ONCE) return total;
    }
  }

  async #locked<Result>(
    tenant: string,
    work: (db: TenantTransaction, cursor: Cursor) => Promise<Result>,
  ): Promise<Result> {
    const era = (await this.#deps.deletions.deletionOf(tenant))?.deletion ?? "";
    return this.#deps.database.inTenant(tenant, async (db) => work(db, await lockCursor(db, tenant, era)));
  }

  async #extract(entries: HistoryEntry[]): Promise<Extraction[]> {
    const extractions: Extraction[] = [];
    const slicer = new Slicer();
    for (const { event, at } of entries) {
      // A fork's calls up to its decision are its original's, which have been counted.
      if (event.type === "run.traced" && event.trace.forkOf === undefined)
        extractions.push(extractFromRun(event.trace, await this.#deps.generalizer.generalize(event.trace)));
      for (const trace of event.type === "traces.imported" ? event.traces : []) {
        await slicer.spendOn(trace);
        extractions.push(extractFromImport(trace, at));
      }
    }
    return extractions;
  }

  #apply(tenant: string, from: Cursor, entries: HistoryEntry[], extractions: Extraction[]): Promise<Cursor> {
    return this.#locked(tenant, async (db, cursor) => {
      // Another replica, a rebuild or an erasure came while the entries were being read.
      if (cursor.sequence !== from.sequence || cursor.generation !== from.generation) return cursor;
      let { position } = cursor;
      for (let i = 0; i < extractions.length; i += TRACES_A_STATEMENT) {
        position = await count(db, tenant, extractions.slice(i, i + TRACES_A_STATEMENT), position);
      }
      await applyEdges(db, tenant, entries);
      const sequence = entries.at(-1)?.sequence ?? cursor.sequence;
      await db.updateTable("cursors").set({ sequence, position }).where("tenant", "=", tenant).execute();
      return { ...cursor, sequence, position };
    });
  }
}
