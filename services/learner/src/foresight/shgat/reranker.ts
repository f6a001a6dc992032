import type { Embedding } from "./hypergraph.ts";
import { placeIntent } from "./model.ts";
import { dot, type Vector } from "./vectors.ts";
import type { Weights } from "./weights.ts";

export interface Scored {
  readonly id: string;
  readonly score: number;
}

/** A trained model with the tools placed. */
export interface Reranker {
  readonly weights: Weights;
  readonly places: ReadonlyMap<string, Vector>;
  /** The model's say in the order, from 0 to 1. The rest stays with the ranking that it is given. */
  readonly share: number;
}

export const RERANKED_MAX = 20;

function standardised(values: readonly number[]): number[] {
  const mean = values.reduce((a, b) => a + b, 0) / values.length;
  const spread = Math.hypot(...values.map((value) => value - mean)) || 1;
  return values.map((value) => (value - mean) / spread);
}

/**
 * Reorders the head of a ranking. Each position keeps its score, so thresholds keep their meaning,
 * and a tool that came after the model keeps its position.
 */
export function rerank(
  { weights, places, share }: Reranker,
  intent: Embedding,
  ranked: readonly Scored[],
): Scored[] {
  const head = ranked.slice(0, RERANKED_MAX).filter(({ id }) => places.has(id));
  const place = placeIntent(weights, intent);
  const given = standardised(head.map(({ score }) => score));
  const learned = standardised(head.map(({ id }) => dot(place, places.get(id)!)));
  const order = head
    .map(({ id }, at) => ({ id, blend: (1 - share) * given[at]! + share * learned[at]! }))
    .sort((a, b) => b.blend - a.blend);
  return ranked.map((tool) => ({ id: order[head.indexOf(tool)]?.id ?? tool.id, score: tool.score }));
}
