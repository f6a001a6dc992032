import { randomUUID } from "node:crypto";
import type { Trace } from "@reprise/contracts";
import type { Database } from "../database/database.ts";
import { TENANT_TABLES, type TenantTransaction } from "../database/schema.ts";
import { toStored } from "../database/stored-text.ts";
import { addToGraph, graphOf, removeUserEdge } from "../graph/graph-store.ts";
import type { Lesson } from "./episode.ts";
import type { History, HistoryEntry } from "./history.ts";
import { lessonOfImport } from "./lessons.ts";

const ENTRIES_A_TRANSACTION = 16;
const TRACES_A_STATEMENT = 250;

export interface Cursor {
  readonly sequence: number;
  readonly position: number;
  readonly generation: string;
}

async function lockCursor(db: TenantTransaction, tenant: string): Promise<Cursor> {
  return db
    .insertInto("cursors")
    .values({ tenant, sequence: 0, position: 0, generation: randomUUID() })
    .onConflict((conflict) => conflict.column("tenant").doUpdateSet({ tenant }))
    .returning(["sequence", "position", "generation"])
    .executeTakeFirstOrThrow();
}

/** Stores the lessons that are new, and gives the position after them. */
async function count(
  db: TenantTransaction,
  tenant: string,
  lessons: Lesson[],
  position: number,
): Promise<number> {
  const ids = lessons.map(({ episode }) => episode.id);
  const known = await db
    .selectFrom("traces")
    .select("id")
    .where("tenant", "=", tenant)
    .where("id", "in", ids)
    .execute();
  const seen = new Set(known.map(({ id }) => id));
  const fresh = lessons.filter(({ episode }) => !seen.has(episode.id) && seen.add(episode.id));
  if (fresh.length === 0) return position;

  const rows = fresh.map(({ episode, calls }, i) => ({
    tenant,
    id: episode.id,
    position: position + i + 1,
    at: Math.round(episode.at),
    intent: toStored(episode.intent),
    success: episode.success,
    episode: JSON.stringify({ ...episode, position: position + i + 1 }),
    calls: JSON.stringify(calls),
  }));
  await db.insertInto("traces").values(rows).execute();
  const programs = fresh.flatMap(({ episode: { program }, source }) =>
    program && source
      ? [
          {
            tenant,
            fingerprint: program.fingerprint,
            code: toStored(source.code),
            reach: JSON.stringify(source.reach),
          },
        ]
      : [],
  );
  if (programs.length > 0) {
    await db
      .insertInto("programs")
      .values(programs)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }
  await addToGraph(db, tenant, graphOf(fresh));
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
  readonly #database: Database;
  readonly #history: History;
  readonly #study: (trace: Trace) => Promise<Lesson>;

  constructor(database: Database, history: History, study: (trace: Trace) => Promise<Lesson>) {
    this.#database = database;
    this.#history = history;
    this.#study = study;
  }

  /** Includes all that was appended before the call. */
  async catchUp(tenant: string): Promise<Cursor> {
    const goal = await this.#history.lastSequence(tenant);
    let cursor = await this.#database.inTenant(tenant, (db) => lockCursor(db, tenant));
    while (cursor.sequence < goal) {
      const entries = await this.#history.read(tenant, cursor.sequence, ENTRIES_A_TRANSACTION);
      if (entries.length === 0) break;
      cursor = await this.#apply(tenant, cursor, entries, await this.#lessonsIn(entries));
    }
    return cursor;
  }

  /** Empties every table of this tenant's rows. The next catch-up starts from the first entry. */
  async reset(tenant: string): Promise<void> {
    await this.#database.inTenant(tenant, async (db) => {
      await lockCursor(db, tenant);
      for (const table of TENANT_TABLES) await db.deleteFrom(table).where("tenant", "=", tenant).execute();
    });
  }

  async #lessonsIn(entries: HistoryEntry[]): Promise<Lesson[]> {
    const lessons: Lesson[] = [];
    for (const { event, at } of entries) {
      // A fork's calls up to its decision are its original's, which have been counted.
      if (event.type === "run.traced" && event.trace.forkOf === undefined)
        lessons.push(await this.#study(event.trace));
      if (event.type === "traces.imported")
        lessons.push(...event.traces.map((trace) => lessonOfImport(trace, at)));
    }
    return lessons;
  }

  #apply(tenant: string, from: Cursor, entries: HistoryEntry[], lessons: Lesson[]): Promise<Cursor> {
    return this.#database.inTenant(tenant, async (db) => {
      const cursor = await lockCursor(db, tenant);
      // Another replica, or a rebuild, moved it while the entries were being read.
      if (cursor.sequence !== from.sequence) return cursor;
      let { position } = cursor;
      for (let i = 0; i < lessons.length; i += TRACES_A_STATEMENT) {
        position = await count(db, tenant, lessons.slice(i, i + TRACES_A_STATEMENT), position);
      }
      await applyEdges(db, tenant, entries);
      const sequence = entries.at(-1)?.sequence ?? cursor.sequence;
      await db.updateTable("cursors").set({ sequence, position }).where("tenant", "=", tenant).execute();
      return { ...cursor, sequence, position };
    });
  }
}
