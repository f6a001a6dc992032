// Text that users wrote is held through `toStored`, and values as JSON text, since jsonb would alter them.
import type { Transaction } from "kysely";

interface TenantRow {
  tenant: string;
}

export interface Tables {
  /** How far each tenant's history has been projected. Locking the row makes one replica the projector. */
  cursors: TenantRow & {
    sequence: number;
    /** How many traces have been counted. */
    position: number;
    /** New whenever the projection starts again from nothing, or loses a trace. */
    generation: string;
  };
  traces: TenantRow & {
    /** A run's id, or `import:` and a digest. */
    id: string;
    position: number;
    at: number;
    intent: string;
    success: boolean;
    episode: string;
    calls: string;
    /** The last two are null in a row from before single traces could be forgotten. `share` holds JSON. */
    share: string | null;
    /** When its run ended, or it was imported. */
    retained_from: number | null;
  };
  /** The code of the traces that have no `share`. Nothing is added to it. */
  programs: TenantRow & { fingerprint: string; code: string; reach: string };
  graph_nodes: TenantRow & {
    id: string;
    kind: "tool" | "operation";
    uses: number;
    failures: number;
    rejections: number;
    skips: number;
  };
  graph_edges: TenantRow & {
    from_node: string;
    to_node: string;
    kind: "data" | "sequence";
    source: "learned" | "user";
    count: number;
    last_seen_at: number;
  };
  /** `definition` is a tool's id and digest. `shape` holds JSON. */
  result_shapes: TenantRow & { definition: string; shape: string };
  embeddings: TenantRow & {
    model: string;
    kind: "tool" | "intent";
    /** Of the embedded text, so that nothing is embedded again until it changes. */
    digest: string;
    dimensions: number;
    embedding: string;
  };
  /** What was live after each training. The last three columns hold JSON: classifiers, reranker, evaluation. */
  foresight_models: TenantRow & {
    version: number;
    format: number;
    embedder: string;
    position: number;
    trained_at: number;
    judgement: string;
    reranker: string;
    verdict: string;
  };
}

/** Every table. A rebuild empties them all. */
export const TENANT_TABLES = [
  "cursors",
  "traces",
  "programs",
  "graph_nodes",
  "graph_edges",
  "result_shapes",
  "embeddings",
  "foresight_models",
] as const satisfies readonly (keyof Tables)[];

export type TenantTransaction = Transaction<Tables>;
