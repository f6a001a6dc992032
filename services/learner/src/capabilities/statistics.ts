import type { CapabilityStatistics } from "@reprise/contracts";
import type { Episode } from "../episodes/episode.ts";

const DAY_MS = 86_400_000;

export type CountedRun = Pick<Episode, "at" | "success" | "durationMs">;

export function statisticsOf(
  runs: readonly CountedRun[],
  now: number,
  halfLifeDays: number,
): CapabilityStatistics {
  const latest = (some: readonly CountedRun[]): number => some.reduce((at, run) => Math.max(at, run.at), 0);
  const successes = runs.filter(({ success }) => success);
  const successRate = successes.length / Math.max(runs.length, 1);
  const recency = 0.5 ** (Math.max(now - latest(successes), 0) / (halfLifeDays * DAY_MS));
  return {
    runs: runs.length,
    successRate,
    confidence: successRate * recency,
    meanDurationMs: Math.round(
      successes.reduce((sum, run) => sum + run.durationMs, 0) / Math.max(successes.length, 1),
    ),
    lastUsedAt: runs.length > 0 ? latest(runs) : undefined,
  };
}
