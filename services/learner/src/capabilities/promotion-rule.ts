import type { PromotionSettings } from "@reprise/config";
import type { CapabilityParameter } from "@reprise/contracts";
import type { Episode, EpisodeProgram } from "../episodes/episode.ts";
import { type CountedRun, statisticsOf } from "./statistics.ts";

/** The runs that share a fingerprint. */
export interface Variant {
  readonly program: EpisodeProgram;
  readonly runs: readonly Episode[];
  /** The latest run that worked and said what it was for, or the nearest there is to one. */
  readonly example: Episode;
}

/** A variant, and then the others that have had one of its outcomes. */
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
export function reliability({ runs }: { readonly runs: readonly CountedRun[] }): number {
  return (runs.filter(({ success }) => success).length + 1) / (runs.length + 2);
}

const outcomesOf = ({ runs }: Variant): Set<string> =>
  new Set(runs.flatMap(({ program }) => program?.outcome ?? []));

export function agreeingWith(variant: Variant, all: readonly Variant[]): Variant[] {
  const outcomes = outcomesOf(variant);
  if (outcomes.size === 0) return [];
  return all.filter(
    (other) => other !== variant && other.runs.some(({ program }) => outcomes.has(program?.outcome ?? "")),
  );
}

/** One for each variant, the most reliable first. */
export function patternsOf(variants: readonly Variant[]): Pattern[] {
  return variants
    .toSorted((a, b) => reliability(b) - reliability(a) || b.example.position - a.example.position)
    .map((variant) => [variant, ...agreeingWith(variant, variants)]);
}

/** The example's parameters, each taking every type that it has worked with. */
export function parametersOf({ program, runs }: Variant): CapabilityParameter[] {
  const given = runs.flatMap((run) => (run.success ? (run.program?.parameters ?? []) : []));
  return program.parameters.map((parameter) => {
    const own = given.filter(({ name, optional }) => name === parameter.name && !optional);
    const types = new Set([parameter, ...own].map(({ type }) => type));
    return { ...parameter, type: types.has("unknown") ? "unknown" : [...types].sort().join(" | ") };
  });
}

/** Another program's run adds to the count only if it had an outcome that this one has had. The rates are its own. */
export function qualifies([variant, ...others]: Pattern, settings: PromotionSettings, now: number): boolean {
  const { example, program } = variant;
  const { runs, successRate, confidence } = statisticsOf(variant.runs, now, settings.halfLifeDays);
  const outcomes = outcomesOf(variant);
  const agreeing = others
    .flatMap((other) => other.runs)
    .filter((run) => outcomes.has(run.program?.outcome ?? ""));
  // Nobody could find a calculation that has no intent, and a mere call of a capability is that capability.
  const isFindable = example.intent !== "" || program.sequence.length > 0;
  const isWrapper = !program.namesTools && example.capabilities.length === 1;
  return (
    example.success &&
    isFindable &&
    !isWrapper &&
    runs + agreeing.length >= settings.minRuns &&
    successRate >= settings.minSuccessRate &&
    confidence >= settings.minConfidence
  );
}
