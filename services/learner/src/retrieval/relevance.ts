import type { Thresholds } from "../embedding/model-profile.ts";
import type { Evidence, Query, Ranker } from "./ranker.ts";

/** A tool that holds this share of the intent's words is relevant whatever the model thinks. */
const COVERAGE_MIN = 0.5;
/** The share of the threshold at which a tool is plausible: worth showing beside one that is relevant. */
const PLAUSIBLE_SHARE = 0.6;
/** The share of the threshold that is enough for a tool that has a word in common with the intent. */
const SHARED_WORD_SHARE = 0.8;
/** A few words are near to many tools, so a part is relevant only this much of the way from the threshold to 1. */
const PART_MARGIN = 0.3;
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
 * Those of the ranked tools that have anything to do with the intent or one of its parts. Rank cannot tell, since some
 * tool always comes first. Without a relevant one among the leaders, there are none.
 */
export function keepRelevant(
  ranked: readonly Scored[],
  options: { ranker: Ranker; query: Query; parts: readonly Query[]; threshold: number; limit: number },
): (Scored & { evidence: Evidence })[] {
  const { ranker, query, parts, threshold, limit } = options;
  const explainWhole = ranker.explain(query);
  const explainParts = parts.map((part) => ranker.explain(part));
  const partThreshold = threshold + PART_MARGIN * (1 - threshold);

  let isAnyRelevant = false;
  const plausible = ranked.slice(0, limit + LEADERS).flatMap((tool) => {
    const ofWhole = explainWhole(tool.id);
    const ofParts = explainParts.map((explain) => explain(tool.id));
    isAnyRelevant ||=
      isRelevant(ofWhole, { tool: threshold }) || ofParts.some((each) => cosineOf(each) >= partThreshold);
    const [evidence] = [ofWhole, ...ofParts]
      .filter((each) => passes(each, PLAUSIBLE_SHARE * threshold))
      .sort((a, b) => cosineOf(b) - cosineOf(a));
    return evidence ? [{ ...tool, evidence }] : [];
  });
  return isAnyRelevant ? plausible.slice(0, limit) : [];
}
