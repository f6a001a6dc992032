import type { Capability, CapabilityStatistics } from "@reprise/contracts";
import type { Episode } from "../history/episode.ts";
import type { Memory } from "../memory/memory.ts";

const DAY_MS = 86_400_000;

export function statisticsOf(
  runs: readonly Episode[],
  now: number,
  halfLifeDays: number,
): CapabilityStatistics {
  const latest = (some: readonly Episode[]): number => some.reduce((at, run) => Math.max(at, run.at), 0);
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

/** Oldest first: the runs that called it, under any of its names, and the runs of these of its programs. */
export function runsOf(memory: Memory, capability: Capability, fingerprints: readonly string[]): Episode[] {
  const { name, formerNames, createdAt } = capability;
  const calls = [name, ...formerNames].flatMap((each) => memory.runsOfCapability.get(each) ?? []);
  const programs = fingerprints.flatMap((fingerprint) => memory.runsOfProgram.get(fingerprint) ?? []);
  // An earlier call was of a capability that has since been deleted.
  const all = [...programs, ...calls.filter(({ at }) => at >= createdAt)];
  return [...new Map(all.map((run) => [run.position, run])).values()].sort((a, b) => a.position - b.position);
}
