/** By nearest rank, so always a figure that was measured. Of fewer than 20, the 95th percentile is the largest. */
export function percentile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1] ?? NaN;
}

export const median = (samples: readonly number[]): number => percentile(samples, 0.5);

export const threeDigits = (value: number): number => Number(value.toPrecision(3));

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
