/** Embeddings have single precision, and what is trained has double. */
type AnyVector = Float32Array | Float64Array;
export type Vector = Float64Array;

/** The cosine, when both have unit length. */
export function dot(a: AnyVector, b: AnyVector): number {
  let sum = 0;
  for (let at = 0; at < a.length; at += 1) sum += a[at]! * b[at]!;
  return sum;
}

/** `target += factor * source` */
export function addScaled(target: AnyVector, factor: number, source: AnyVector): void {
  for (let at = 0; at < target.length; at += 1) target[at]! += factor * source[at]!;
}

/** Scales to length 1 in place, and gives the length that it had. */
export function normalize(vector: AnyVector): number {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  for (let at = 0; at < vector.length; at += 1) vector[at]! /= length;
  return length;
}

export function unit(vector: Float32Array): Float32Array {
  const copy = vector.slice();
  normalize(copy);
  return copy;
}

export function softmax(scores: Vector): Vector {
  const top = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  const weights = scores.map((score) => Math.exp(score - top));
  const total = weights.reduce((a, b) => a + b, 0);
  return weights.map((weight) => weight / total);
}
