import type { GraphNode } from "@reprise/contracts";
import type { Evidence } from "../retrieval/ranker.ts";

const WORDS_SHOWN_MAX = 5;
/** Use is named as a reason when it adds this much to the cosine. */
const EXPERIENCE_GAIN_MIN = 0.02;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function sharedWords(words: readonly string[]): string[] {
  return words.length > 0 ? [`shares the words: ${words.slice(0, WORDS_SHOWN_MAX).join(", ")}`] : [];
}

export function reasonsFor(
  { described, meaning, words, uses }: Evidence,
  node: GraphNode | undefined,
): string[] {
  const reasons = described === undefined ? [] : [`similarity of its description: ${described.toFixed(2)}`];
  if (meaning !== undefined && meaning >= (described ?? 0) + EXPERIENCE_GAIN_MIN) {
    reasons.push(`similarity with the intents that it has served: ${meaning.toFixed(2)}`);
  }
  reasons.push(...sharedWords(words));
  if (uses > 0) reasons.push(`worked in ${counted(uses, "run")}`);
  const problems = Object.entries({
    failure: node?.failures,
    rejection: node?.rejections,
    skip: node?.skips,
  }).flatMap(([noun, count]) => (count ? [counted(count, noun)] : []));
  if (problems.length > 0) reasons.push(`lowered by ${problems.join(", ")}`);
  return reasons;
}
