import type { Thresholds } from "../embedding/model-profile.ts";
import type { Evidence, Query, Ranker } from "./ranker.ts";

/** A tool that holds this share of the intent's words is relevant whatever the model thinks. */
const COVERAGE_MIN = 0.5;
/** The share of the threshold at which a tool is plausible: worth showing beside one that is relevant. */
const PLAUSIBLE_SHARE = 0.6;
/** The share of the threshold that is enough for a tool that has a word in common with the intent. */
const SHARED_WORD_SHARE = 0.8;
const LEADERS = 20;

export interface Scored {
  readonly id: string;
  readonly score: number;
}

const cosineOf = ({ meaning = 0, described = 0 }: Evidence): number => Math.max(meaning, described);

function passes(evidence: Evidence, threshold: number): boolean {
  if (evidence.meaning === undefined) return evidence.words.length > 0;
  return cosineOf(evidence) >= threshold || evidence.coverage >= COVERAGE_MIN;
}

export function isRelevant(evidence: Evidence, { tool }: Pick<Thresholds, "tool">): boolean {
  return passes(evidence, evidence.words.length > 0 ? SHARED_WORD_SHARE * tool : tool);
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
    .filter(({ score, evidence }) => score > 0 && passes(evidence, PLAUSIBLE_SHARE * threshold));
  return plausible.some(({ evidence }) => isRelevant(evidence, { tool: threshold }))
    ? plausible.slice(0, limit)
    : [];
}
