import type { PromotionSettings } from "@reprise/config";
import type { Episode, EpisodeProgram } from "../history/episode.ts";
import { statisticsOf } from "./statistics.ts";

/** The runs that share a fingerprint. */
export interface Variant {
  readonly program: EpisodeProgram;
  readonly runs: readonly Episode[];
  /** The latest run that worked and said what it was for, or the nearest there is to one. */
  readonly example: Episode;
}

/** Its most reliable variant comes first. */
export type Pattern = readonly [Variant, ...Variant[]];

export function variantOf(runs: readonly Episode[]): Variant | undefined {
  const example =
    runs.findLast(({ success, intent }) => success && intent !== "") ??
    runs.findLast(({ success }) => success) ??
    runs.at(-1);
  return example?.program && { program: example.program, runs, example };
}

export function sameSequence(a: Variant, b: Variant): boolean {
  const [ours, theirs] = [a.program.sequence, b.program.sequence];
  return ours.length > 0 && ours.length === theirs.length && ours.every((tool, i) => tool === theirs[i]);
}

/** Laplace's rule, by which four successes in five beat one in one. */
function reliability({ runs }: Variant): number {
  return (runs.filter(({ success }) => success).length + 1) / (runs.length + 2);
}

export function patternOf(variants: Pattern): Pattern {
  const ranked: [Variant, ...Variant[]] = [...variants];
  return ranked.sort((a, b) => reliability(b) - reliability(a) || b.example.position - a.example.position);
}

export function qualifies(pattern: Pattern, settings: PromotionSettings, now: number): boolean {
  const [{ example, program }] = pattern;
  const { runs, successRate, confidence } = statisticsOf(
    pattern.flatMap((each) => each.runs),
    now,
    settings.halfLifeDays,
  );
  // Nobody could find a calculation that has no intent, and a mere call of a capability is that capability.
  const isFindable = example.intent !== "" || program.sequence.length > 0;
  const isWrapper = !program.namesTools && example.capabilities.length === 1;
  return (
    example.success &&
    isFindable &&
    !isWrapper &&
    runs >= settings.minRuns &&
    successRate >= settings.minSuccessRate &&
    confidence >= settings.minConfidence
  );
}
