import type { Database } from "../database/database.ts";
import { holdGeneration } from "../database/generation.ts";
import type { Embedder } from "../embedding/embedder.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { Reranker } from "../shgat/reranker.ts";
import type { Vector } from "../embedding/vectors.ts";
import { weightsOver } from "../shgat/weights.ts";
import type { TrainedModels } from "./training-job.ts";

/** Changes whenever stored weights, SHGAT's or the classifiers', would no longer mean the same. */
const FORMAT = 1;
const VERSIONS_KEPT = 3;

export interface ModelVersion extends TrainedModels {
  /** Counts a tenant's trainings from 1. */
  readonly version: number;
  /** How many traces there were. */
  readonly position: number;
}

interface StoredReranker {
  readonly dimensions: number;
  readonly share: number;
  readonly weights: string;
  readonly places: readonly (readonly [tool: string, vector: string])[];
}

const pack = (vector: Vector): string => Buffer.from(Float32Array.from(vector).buffer).toString("base64");
const unpack = (text: string): Vector =>
  Float64Array.from(new Float32Array(new Uint8Array(Buffer.from(text, "base64")).buffer));

function toStored({ weights, share, toolVectors }: Reranker): StoredReranker {
  const packed = [...toolVectors].map(([tool, vector]) => [tool, pack(vector)] as const);
  return { dimensions: weights.down[0]!.length, share, weights: pack(weights.values), places: packed };
}

function fromStored({ dimensions, share, weights, places }: StoredReranker): Reranker {
  const unpacked = new Map(places.map(([tool, vector]) => [tool, unpack(vector)]));
  return { weights: weightsOver(dimensions, unpack(weights)), share, toolVectors: unpacked };
}

/** Each row holds all that was live after one training. Rows of another format or embedder are passed over. */
export class ModelStore {
  readonly #database: Database;
  readonly #embedder: string;

  constructor({ database, embedder }: { database: Database; embedder: Pick<Embedder, "model"> }) {
    this.#database = database;
    this.#embedder = embedder.model;
  }

  /** The latest version, if it is later than `after`. */
  async load(tenant: string, after = 0): Promise<ModelVersion | undefined> {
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
      classifiers: JSON.parse(row.judgement) as ModelVersion["classifiers"],
      reranker: reranker ? fromStored(reranker) : undefined,
      evaluation: (JSON.parse(row.verdict) as ModelVersion["evaluation"] | null) ?? undefined,
    };
  }

  /** If two replicas finish together, the first one's stands. */
  async save(
    { tenant, generation }: Pick<TenantView, "tenant" | "generation">,
    position: number,
    { classifiers, reranker, evaluation }: TrainedModels,
  ): Promise<void> {
    const row = {
      tenant,
      format: FORMAT,
      embedder: this.#embedder,
      position,
      trained_at: Date.now(),
      judgement: JSON.stringify(classifiers),
      reranker: JSON.stringify(reranker ? toStored(reranker) : null),
      verdict: JSON.stringify(evaluation ?? null),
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
