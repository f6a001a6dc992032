import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Config, EmbeddingSettings } from "@reprise/config";
import { digest } from "../text/digest.ts";
import { MODEL_FILES } from "./model-cache.ts";

export interface Thresholds {
  /** Below this cosine a tool has nothing to do with an intent. */
  readonly tool: number;
  /** From this cosine on, a capability is offered for an intent. */
  readonly capability: number;
  /** From this cosine on, two runs that call the same tools are doing one job. */
  readonly pattern: number;
}

export interface ModelProfile {
  /** Differs whenever the vectors would, so that those of two models never meet. */
  readonly id: string;
  readonly name: string;
  readonly pooling: "mean" | "cls";
  readonly thresholds: Thresholds;
}

/** Measured for MiniLM by `bench/discovery-quality.ts`. An unknown model gets them too: they hide the least. */
export const MINILM_THRESHOLDS: Thresholds = { tool: 0.25, capability: 0.6, pattern: 0.7 };
const BGE_THRESHOLDS: Thresholds = { tool: 0.6, capability: 0.85, pattern: 0.9 };

/** A relative folder is beside the configuration file, wherever the process was started. */
export function embeddingSettings({
  learning: { embeddings },
  file,
}: Pick<Config, "learning" | "file">): EmbeddingSettings | "off" {
  if (embeddings === "off" || embeddings.folder === undefined || file === undefined) return embeddings;
  return { ...embeddings, folder: resolve(dirname(file), embeddings.folder) };
}

/** Notices a model that was replaced in its folder. */
function sizesIn(folder: string): (number | undefined)[] {
  return MODEL_FILES.map((file) => statSync(join(folder, file), { throwIfNoEntry: false })?.size);
}

export function profileOf(settings: EmbeddingSettings): ModelProfile {
  const { model, folder, url } = settings;
  const name = folder === undefined ? model : resolve(folder);
  const isBge = /\bbge\b/i.test(name);
  const pooling = settings.pooling ?? (isBge ? "cls" : "mean");
  const usual = isBge ? BGE_THRESHOLDS : MINILM_THRESHOLDS;
  return {
    id: digest(JSON.stringify([name, url, pooling, folder && sizesIn(folder)])),
    name,
    pooling,
    thresholds: {
      tool: settings.toolThreshold ?? usual.tool,
      capability: settings.capabilityThreshold ?? usual.capability,
      pattern: Math.max(usual.pattern, settings.capabilityThreshold ?? 0),
    },
  };
}
