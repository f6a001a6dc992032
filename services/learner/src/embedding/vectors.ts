// Embeddings have single precision, and what is trained has double. Each has its own loops, since V8 runs a loop that
// sees both kinds of array more slowly: training took a quarter longer.
export type Vector = Float64Array;

/** The cosine, when both have unit length. */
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
export function normalize(vector: Vector): number {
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

export function dot32(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at += 1) sum += a[at]! * b[at]!;
  return sum;
}

export function addScaled32(target: Float32Array, factor: number, source: Float32Array): void {
  for (let at = 0; at < target.length; at += 1) target[at]! += factor * source[at]!;
}

export function unit(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot32(vector, vector));
  return length === 0 ? vector : vector.map((value) => value / length);
}
