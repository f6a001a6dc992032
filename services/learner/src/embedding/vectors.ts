/** The cosine, when both have unit length. */
export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i]! * b[i]!;
  return sum;
}

export function unit(vector: Float32Array): Float32Array {
  const length = Math.sqrt(dot(vector, vector));
  return length === 0 ? vector : vector.map((value) => value / length);
}

export function addTo(sum: Float32Array, vector: Float32Array, weight = 1): void {
  for (let i = 0; i < sum.length; i++) sum[i]! += weight * vector[i]!;
}
