import type { Database } from "../database/database.ts";
import { holdGeneration } from "../database/generation.ts";
import type { Memory } from "../memory/memory.ts";
import type { Reranker } from "./shgat/reranker.ts";
import type { Vector } from "./shgat/vectors.ts";
import { weightsOver } from "./shgat/weights.ts";
import type { Trained } from "./training-job.ts";

/** Changes whenever stored weights, SHGAT's or the judgement's, would no longer mean the same. */
const FORMAT = 1;
const VERSIONS_KEPT = 3;

export interface Version extends Trained {
  /** Counts a tenant's trainings from 1. */
  readonly version: number;
  /** How many traces there were. */
  readonly position: number;
}

interface StoredReranker {
  readonly dimensions: number;
  readonly share: number;
  readonly weights: string;
  readonly places: readonly (readonly [tool: string, place: string])[];
}

const pack = (vector: Vector): string => Buffer.from(Float32Array.from(vector).buffer).toString("base64");
const unpack = (text: string): Vector =>
  Float64Array.from(new Float32Array(new Uint8Array(Buffer.from(text, "base64")).buffer));

function toStored({ weights, share, places }: Reranker): StoredReranker {
  const packed = [...places].map(([tool, place]) => [tool, pack(place)] as const);
  return { dimensions: weights.down[0]!.length, share, weights: pack(weights.values), places: packed };
}

function fromStored({ dimensions, share, weights, places }: StoredReranker): Reranker {
  const unpacked = new Map(places.map(([tool, place]) => [tool, unpack(place)]));
  return { weights: weightsOver(dimensions, unpack(weights)), share, places: unpacked };
}

/** Each row holds all that was live after one training. Rows of another format or embedder are passed over. */
export class ModelStore {
  readonly #database: Database;
  readonly #embedder: string;

  constructor(database: Database, embedder: string) {
    this.#database = database;
    this.#embedder = embedder;
  }

  /** The latest version, if it is later than `after`. */
  async load(tenant: string, after = 0): Promise<Version | undefined> {
    const row = await this.#database.inTenant(tenant, (db) =>
      db
        .selectFrom("foresight_models")
        .selectAll()
        .where("tenant", "=", tenant)
        .where("format", "=", FORMAT)
        .where("embedder", "=", this.#embedder)
        .where("version", ">", after)
        .orderBy("version", "desc")
        .limit(1)
        .executeTakeFirst(),
    );
    if (!row) return undefined;
    const reranker = JSON.parse(row.reranker) as StoredReranker | null;
    return {
      version: row.version,
      position: row.position,
      judgement: JSON.parse(row.judgement) as Version["judgement"],
      reranker: reranker ? fromStored(reranker) : undefined,
      verdict: (JSON.parse(row.verdict) as Version["verdict"] | null) ?? undefined,
    };
  }

  /** If two replicas finish together, the first one's stands. */
  async save(
    { tenant, generation }: Pick<Memory, "tenant" | "generation">,
    position: number,
    { judgement, reranker, verdict }: Trained,
  ): Promise<void> {
    const row = {
      tenant,
      format: FORMAT,
      embedder: this.#embedder,
      position,
      trained_at: Date.now(),
      judgement: JSON.stringify(judgement),
      reranker: JSON.stringify(reranker ? toStored(reranker) : null),
      verdict: JSON.stringify(verdict ?? null),
    };
    await this.#database.inTenant(tenant, async (db) => {
      if (!(await holdGeneration(db, tenant, generation))) return;
      const { latest } = await db
        .selectFrom("foresight_models")
        .select(({ fn }) => fn.max<number | null>("version").as("latest"))
        .where("tenant", "=", tenant)
        .executeTakeFirstOrThrow();
      const version = (latest ?? 0) + 1;
      await db
        .insertInto("foresight_models")
        .values({ ...row, version })
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      await db
        .deleteFrom("foresight_models")
        .where("tenant", "=", tenant)
        .where("version", "<=", version - VERSIONS_KEPT)
        .execute();
    });
  }
}
