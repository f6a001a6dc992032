import type { Thresholds } from "../embedding/model-profile.ts";
import type { Evidence } from "./ranker.ts";

/** A tool that holds this share of the intent's words is relevant whatever the model thinks. */
const COVERAGE_MIN = 0.5;

/** Whether a tool has anything to do with the intent. Its rank cannot tell, since some tool always comes first. */
export function isRelevant(
  { described, meaning, words, coverage }: Evidence,
  thresholds: Thresholds,
): boolean {
  if (meaning === undefined) return words.length > 0;
  return Math.max(meaning, described ?? 0) >= thresholds.tool || coverage >= COVERAGE_MIN;
}
