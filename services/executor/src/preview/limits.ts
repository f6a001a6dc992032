// A preview is also held to its run's own limits, of which `cpuMs` and `memoryMb` bound its isolate.

const MB = 1024 * 1024;

export const PREVIEW_LIMITS = {
  /** Of the calls that are noted instead of sent, and of undos. */
  unsentCalls: 1000,
  unsentBytes: 8 * MB,
  reads: 2000,
  readBytes: 64 * MB,
  readsAtOnce: 16,
  /** Fired with no write between them. A loop that waits for the world to change would never end. */
  timersInARow: 100,
  /** From the request's arrival. It is shorter than a query's time-out. */
  timeMs: 20_000,
  /** Spent on diffs, after which the remaining writes get none. */
  diffMs: 500,
  /** For one tenant on one executor. */
  atOnce: 4,
  waiting: 32,
} as const;

/** Its message is the bound that was reached, such as "1000 calls". */
export class BoundError extends Error {
  override readonly name = "BoundError";
}
