import { LEVELS_MAX } from "./hypergraph.ts";
import type { Vector } from "../embedding/vectors.ts";

export const HEADS = 4;
const RANK = 32;
const INITIAL_LOGIT_SCALE = 20;

export interface PassWeights {
  /** For each dimension, added to 1: how much it counts when a target compares itself with a source. */
  readonly metric: Vector;
  /** For each head: how much a source gains by the traces behind it. */
  readonly evidenceWeight: Vector;
  /** For each head: the message's share in the node's new embedding. */
  readonly gate: Vector;
}

/** Named views of one flat array. No weight belongs to a node, so a model also serves tools that it never saw. */
export interface Weights {
  readonly values: Vector;
  /** The shared projection is `x + Σ (down[r] · x) up[r]`. */
  readonly down: readonly Vector[];
  readonly up: readonly Vector[];
  readonly passes: readonly PassWeights[];
  /** One number: the logarithm of the softmax's inverse temperature. */
  readonly logitScale: Vector;
}

const PASSES = 2 * LEVELS_MAX;
const sizeFor = (dimensions: number): number => (2 * RANK + PASSES) * dimensions + 2 * PASSES * HEADS + 1;

/** All zero unless `values` are given. A gradient has the same layout. */
export function weightsOver(
  dimensions: number,
  values: Vector = new Float64Array(sizeFor(dimensions)),
): Weights {
  if (values.length !== sizeFor(dimensions)) throw new Error("The weights are for another embedding size.");
  let used = 0;
  const take = (length: number): Vector => values.subarray(used, (used += length));
  return {
    values,
    down: Array.from({ length: RANK }, () => take(dimensions)),
    up: Array.from({ length: RANK }, () => take(dimensions)),
    passes: Array.from({ length: PASSES }, () => ({
      metric: take(dimensions),
      evidenceWeight: take(HEADS),
      gate: take(HEADS),
    })),
    logitScale: take(1),
  };
}

/** Numbers in [0, 1) from a linear congruential generator, so that the same traces train the same model. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}

/** With `up` and every gate at zero, scores are exactly the cosines of the raw embeddings. */
export function initialWeights(dimensions: number): Weights {
  const weights = weightsOver(dimensions);
  const random = seededRandom(1);
  const spread = Math.sqrt(12 / dimensions);
  for (const row of weights.down) row.set(row.map(() => (random() - 0.5) * spread));
  weights.logitScale[0] = Math.log(INITIAL_LOGIT_SCALE);
  return weights;
}
