import type { Log } from "./contestants.ts";

type Ratios = readonly [repeated: number, neverSeen: number];

/** How many times better than the best peer Reprise aims to be, by workload. */
export const TARGETS: Readonly<Record<string, Record<Log, Ratios>>> = {
  "one-call": { embedded: [1, 0.75], jetstream: [0.7, 0.55] },
  "chain-10": { embedded: [1.3, 1.1], jetstream: [0.9, 0.8] },
  "chain-1000": { embedded: [1.3, 1.3], jetstream: [1.1, 1.1] },
  "fan-out-20": { embedded: [1, 1], jetstream: [0.95, 0.95] },
  "awaits-5": { embedded: [4.6, 4.6], jetstream: [4.4, 4.4] },
  "loop-20": { embedded: [15, 15], jetstream: [13, 13] },
  throughput: { embedded: [1, 0.8], jetstream: [0.7, 0.6] },
};
