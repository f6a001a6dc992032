import { z } from "zod";

/** The key of the record in which executors add up a tenant's figures. */
export const SPECULATION_RECORD = "speculation.v1";

export const speculationTotals = z.object({
  /** Reads that were sent on a prediction. */
  fetched: z.number().default(0),
  /** Those that a run then asked for. */
  hits: z.number().default(0),
  /** Those that expired, failed, or were discarded by a write. */
  wasted: z.number().default(0),
  /** How much less time runs have waited on reads. */
  savedMs: z.number().default(0),
  /** When the latest back-off ends, or ended. */
  pausedUntil: z.number().optional(),
});
export type SpeculationTotals = z.infer<typeof speculationTotals>;

export const speculationReport = speculationTotals.extend({
  /** Of the reads whose outcome is known. Null before the first. */
  hitRate: z.number().nullable(),
});
export type SpeculationReport = z.infer<typeof speculationReport>;
