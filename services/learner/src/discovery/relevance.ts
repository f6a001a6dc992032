import type { Evidence, Query, Ranker } from "./ranker.ts";

/** A tool that holds this share of the intent's words is relevant whatever the model thinks. */
const COVERAGE_MIN = 0.5;
/** The share of the threshold at which a tool is plausible: worth showing beside one that is clearly relevant. */
const PLAUSIBLE_SHARE = 0.6;
const LEADERS = 20;

export interface Scored {
  readonly id: string;
  readonly score: number;
}

/**
 * Those of the ranked tools that have anything to do with the intent. Rank cannot tell, since some tool always comes
 * first. Without a clearly relevant one among the leaders, there are none.
 */
export function keepRelevant(
  ranked: readonly Scored[],
  options: { ranker: Ranker; query: Query; threshold: number; limit: number },
): (Scored & { evidence: Evidence })[] {
  const { ranker, query, threshold, limit } = options;
  const explain = ranker.explain(query);
  const cosineOf = ({ meaning, described }: Evidence): number => Math.max(meaning ?? 0, described ?? 0);
  const isPlausible = (evidence: Evidence): boolean =>
    query.vector
      ? cosineOf(evidence) >= PLAUSIBLE_SHARE * threshold || evidence.coverage >= COVERAGE_MIN
      : evidence.words.length > 0;
  const isClear = (evidence: Evidence): boolean =>
    cosineOf(evidence) >= threshold || evidence.words.length > 0;

  const plausible = ranked
    .slice(0, limit + LEADERS)
    .map((tool) => ({ ...tool, evidence: explain(tool.id) }))
    .filter(({ score, evidence }) => score > 0 && isPlausible(evidence));
  return plausible.some(({ evidence }) => isClear(evidence)) ? plausible.slice(0, limit) : [];
}
