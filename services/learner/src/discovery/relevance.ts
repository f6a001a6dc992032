import type { Thresholds } from "../embedding/model-profile.ts";
import type { Evidence, Query, Ranker } from "./ranker.ts";

/** A tool that holds this share of the intent's words is relevant whatever the model thinks. */
const COVERAGE_MIN = 0.5;
/** The share of the threshold at which a tool is plausible: worth showing beside one that is relevant. */
const PLAUSIBLE_SHARE = 0.6;
const LEADERS = 20;

export interface Scored {
  readonly id: string;
  readonly score: number;
}

const cosineOf = ({ meaning = 0, described = 0 }: Evidence): number => Math.max(meaning, described);

function isPlausible(evidence: Evidence, threshold: number): boolean {
  if (evidence.meaning === undefined) return evidence.words.length > 0;
  return cosineOf(evidence) >= PLAUSIBLE_SHARE * threshold || evidence.coverage >= COVERAGE_MIN;
}

/** Close in meaning, or plausible and with a word in common. */
export function isRelevant(evidence: Evidence, { tool }: Pick<Thresholds, "tool">): boolean {
  return isPlausible(evidence, tool) && (cosineOf(evidence) >= tool || evidence.words.length > 0);
}

/**
 * Those of the ranked tools that have anything to do with the intent. Rank cannot tell, since some tool always comes
 * first. Without a relevant one among the leaders, there are none.
 */
export function keepRelevant(
  ranked: readonly Scored[],
  options: { ranker: Ranker; query: Query; threshold: number; limit: number },
): (Scored & { evidence: Evidence })[] {
  const { ranker, query, threshold, limit } = options;
  const explain = ranker.explain(query);

  const plausible = ranked
    .slice(0, limit + LEADERS)
    .map((tool) => ({ ...tool, evidence: explain(tool.id) }))
    .filter(({ score, evidence }) => score > 0 && isPlausible(evidence, threshold));
  return plausible.some(({ evidence }) => isRelevant(evidence, { tool: threshold }))
    ? plausible.slice(0, limit)
    : [];
}
