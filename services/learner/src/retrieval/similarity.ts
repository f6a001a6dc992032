import { dot32 } from "../embedding/vectors.ts";
import { termsOf } from "../text/words.ts";
import type { Query } from "./ranker.ts";

/** From this share of words in common, two intents ask for the same thing. */
const WORD_OVERLAP_MIN = 0.6;

/** Dice's coefficient over the words that are not numbers, since those are mostly values. */
function wordOverlap(a: string, b: string): number {
  const [ours, theirs] = [a, b].map((text) => new Set(termsOf(text).filter((term) => !/^\d+$/.test(term))));
  return ours?.size && theirs?.size ? (2 * ours.intersection(theirs).size) / (ours.size + theirs.size) : 0;
}

/** How alike two intents are, or nothing if they ask for different things. */
export function intentSimilarity(a: Query, b: Query, threshold: number): number | undefined {
  if (a.intent === b.intent) return 1;
  const cosine = a.vector && b.vector && dot32(a.vector, b.vector);
  if (cosine !== undefined && cosine >= threshold) return Math.min(cosine, 1);
  const overlap = wordOverlap(a.intent, b.intent);
  return overlap >= WORD_OVERLAP_MIN ? (cosine ?? overlap) : undefined;
}
