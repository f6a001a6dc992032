import { sql } from "kysely";
import { toSql } from "pgvector";
import type { Database } from "../database/database.ts";
import { holdGeneration } from "../database/generation.ts";
import { INDEXED_DIMENSIONS } from "../database/migrations.ts";
import type { Tables, TenantTransaction } from "../database/schema.ts";
import type { Embedder } from "./embedder.ts";

export type VectorKind = Tables["embeddings"]["kind"];

/** Up to here a scan of the tenant's own rows is as quick as the index that all tenants share, and exact. */
export const EXACT_SEARCH_ROWS_MAX = 1000;
const HEADER_BYTES = 4;

interface NearestQuery {
  readonly kind: VectorKind;
  readonly vector: Float32Array;
  readonly limit: number;
  /** About how many vectors of this kind the tenant has. */
  readonly among: number;
}

/** pgvector's binary form, which is far quicker to read than its text: a header, then big-endian floats. */
function decode(bytes: Uint8Array): Float32Array {
  const view = new DataView(bytes.buffer, bytes.byteOffset + HEADER_BYTES, bytes.length - HEADER_BYTES);
  const vector = new Float32Array(view.byteLength / 4);
  for (let i = 0; i < vector.length; i++) vector[i] = view.getFloat32(4 * i);
  return vector;
}

/** One model's vectors in pgvector, by the digest of their text. */
export class VectorStore {
  readonly #database: Database;
  readonly #model: string;

  constructor({ database, embedder }: { database: Database; embedder: Pick<Embedder, "model"> }) {
    this.#database = database;
    this.#model = embedder.model;
  }

  async load(
    tenant: string,
    kind: VectorKind,
    digests: readonly string[],
  ): Promise<Map<string, Float32Array>> {
    const rows = await this.#database.inTenant(tenant, (db) =>
      db
        .selectFrom("embeddings")
        .select(["digest", sql<Uint8Array>`vector_send(embedding)`.as("bytes")])
        .where((eb) => eb.and({ tenant, model: this.#model, kind }))
        .where("digest", "in", digests)
        .execute(),
    );
    return new Map(rows.map(({ digest, bytes }) => [digest, decode(bytes)]));
  }

  /** With `generation`, only while the tables are of that one. */
  async save(
    tenant: string,
    kind: VectorKind,
    vectors: ReadonlyMap<string, Float32Array>,
    generation?: string,
  ): Promise<void> {
    const rows = [...vectors].map(([digest, vector]) => ({
      tenant,
      model: this.#model,
      kind,
      digest,
      dimensions: vector.length,
      embedding: toSql([...vector]) as string,
    }));
    // In one order, so that two replicas which save the same rows cannot deadlock.
    rows.sort((a, b) => (a.digest < b.digest ? -1 : 1));
    await this.#database.inTenant(tenant, async (db) => {
      if (generation !== undefined && !(await holdGeneration(db, tenant, generation))) return;
      await db
        .insertInto("embeddings")
        .values(rows)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    });
  }

  /** Drops this model's vectors of tools that have changed or gone. */
  async keepOnlyTools(tenant: string, digests: readonly string[]): Promise<void> {
    await this.#database.inTenant(tenant, (db) =>
      db
        .deleteFrom("embeddings")
        .where((eb) => eb.and({ tenant, model: this.#model, kind: "tool" }))
        .where(sql<boolean>`digest <> all(${digests}::text[])`)
        .execute(),
    );
  }

  /** For each query, the digests of the nearest vectors. */
  nearest(tenant: string, queries: readonly NearestQuery[]): Promise<string[][]> {
    return this.#database.inTenant(tenant, async (db) => {
      const answers: string[][] = [];
      for (const query of queries) {
        const isIndexed =
          query.among > EXACT_SEARCH_ROWS_MAX && INDEXED_DIMENSIONS.includes(query.vector.length);
        const found = isIndexed ? await this.#approximately(db, tenant, query) : [];
        // The tenant filter applies after the index scan, which gives up when other tenants crowd it.
        answers.push(found.length < query.limit ? await this.#exactly(db, tenant, query) : found);
      }
      return answers;
    });
  }

  async #approximately(db: TenantTransaction, tenant: string, query: NearestQuery): Promise<string[]> {
    // PGlite gathers no statistics, and without them the planner would never choose the index.
    await sql`
      select set_config('hnsw.iterative_scan', 'relaxed_order', true),
        set_config('hnsw.ef_search', ${String(query.limit)}, true), set_config('enable_sort', 'off', true),
        set_config('jit', 'off', true)`.execute(db);
    const dimensions = sql.lit(query.vector.length);
    const { rows } = await sql<{ digest: string }>`
      select digest from embeddings
      where tenant = ${tenant} and model = ${this.#model} and kind = ${sql.lit(query.kind)} and dimensions = ${dimensions}
      order by embedding::vector(${dimensions}) <#> ${toSql([...query.vector])}::vector(${dimensions})
      limit ${query.limit}`.execute(db);
    return rows.map(({ digest }) => digest);
  }

  async #exactly(
    db: TenantTransaction,
    tenant: string,
    { kind, vector, limit }: NearestQuery,
  ): Promise<string[]> {
    const rows = await db
      .selectFrom("embeddings")
      .select("digest")
      .where((eb) => eb.and({ tenant, model: this.#model, kind, dimensions: vector.length }))
      .orderBy(sql`embedding <#> ${toSql([...vector])}::vector`)
      .limit(limit)
      .execute();
    return rows.map(({ digest }) => digest);
  }
}
