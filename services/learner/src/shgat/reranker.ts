import type { Embedding } from "./hypergraph.ts";
import { encodeIntent } from "./model.ts";
import { dot, type Vector } from "../embedding/vectors.ts";
import type { Scored } from "../retrieval/relevance.ts";
import type { Weights } from "./weights.ts";

/** A trained model with the tools encoded. */
export interface Reranker {
  readonly weights: Weights;
  readonly toolVectors: ReadonlyMap<string, Vector>;
  /** The model's weight in the order, from 0 to 1. The rest stays with the ranking that it is given. */
  readonly share: number;
}

export const RERANKED_MAX = 20;

function standardized(values: readonly number[]): number[] {
  const mean = values.reduce((a, b) => a + b, 0) / values.length;
  const spread = Math.hypot(...values.map((value) => value - mean)) || 1;
  return values.map((value) => (value - mean) / spread);
}

/**
 * Reorders the head of a ranking. Each position keeps its score, so thresholds keep their meaning,
 * and a tool that came after the model keeps its position.
 */
export function rerank(
  { weights, toolVectors, share }: Reranker,
  intent: Embedding,
  ranked: readonly Scored[],
): Scored[] {
  const head = ranked.slice(0, RERANKED_MAX).filter(({ id }) => toolVectors.has(id));
  const encoded = encodeIntent(weights, intent);
  const given = standardized(head.map(({ score }) => score));
  const learned = standardized(head.map(({ id }) => dot(encoded, toolVectors.get(id)!)));
  const order = head
    .map(({ id }, at) => ({ id, blend: (1 - share) * given[at]! + share * learned[at]! }))
    .sort((a, b) => b.blend - a.blend);
  return ranked.map((tool) => ({ id: order[head.indexOf(tool)]?.id ?? tool.id, score: tool.score }));
}
