import type { Query } from "./discovery/ranker.ts";
import type { Memory } from "./memory/memory.ts";

/** How a learned model joins training and discovery. */
export interface Extension {
  /** Awaited by `/v1/train`, once every trace and tool is indexed. */
  train?(memory: Memory): Promise<void>;
  /** Gives new scores for the same tools, or nothing to leave them as they are. */
  rescore?(
    memory: Memory,
    query: Query,
    scores: ReadonlyMap<string, number>,
  ): Promise<ReadonlyMap<string, number> | undefined>;
  /** Must interrupt training. */
  stop?(): Promise<void>;
}
