export type Vector = Float64Array;

export function dot(a: Vector, b: Vector): number {
  let sum = 0;
  for (let at = 0; at < a.length; at += 1) sum += a[at]! * b[at]!;
  return sum;
}

/** `target += factor * source` */
export function addScaled(target: Vector, factor: number, source: Vector): void {
  for (let at = 0; at < target.length; at += 1) target[at]! += factor * source[at]!;
}

/** Scales to length 1 in place, and gives the length that it had. */
export function normalise(vector: Vector): number {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  for (let at = 0; at < vector.length; at += 1) vector[at]! /= length;
  return length;
}

export function softmax(scores: Vector): Vector {
  const top = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  const weights = scores.map((score) => Math.exp(score - top));
  const total = weights.reduce((a, b) => a + b, 0);
  return weights.map((weight) => weight / total);
}

/** Numbers in [0, 1) from a linear congruential generator, so that the same traces train the same model. */
export function seededRandom(seed: number): () => number {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
}
