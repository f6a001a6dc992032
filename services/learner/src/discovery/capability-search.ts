import type { Discovered } from "@reprise/contracts";
import { dot } from "../embedding/vectors.ts";
import type { Memory } from "../memory/memory.ts";
import type { Query } from "./ranker.ts";
import { sharedWords } from "./reasons.ts";
import { termsOf, wordsOf } from "./words.ts";

/** From this share of words in common, two intents ask for the same thing. */
const WORD_OVERLAP_MIN = 0.6;

/** Dice's coefficient over the words that are not numbers, since those are mostly values. */
function wordOverlap(a: string, b: string): number {
  const [ours, theirs] = [a, b].map((text) => new Set(termsOf(text).filter((term) => !/^\d+$/.test(term))));
  return ours?.size && theirs?.size ? (2 * ours.intersection(theirs).size) / (ours.size + theirs.size) : 0;
}

/** How alike two intents are, or nothing if they ask for different things. */
export function likeness(a: Query, b: Query, threshold: number): number | undefined {
  if (a.intent === b.intent) return 1;
  const cosine = a.vector && b.vector && dot(a.vector, b.vector);
  if (cosine !== undefined && cosine >= threshold) return Math.min(cosine, 1);
  const overlap = wordOverlap(a.intent, b.intent);
  return overlap >= WORD_OVERLAP_MIN ? (cosine ?? overlap) : undefined;
}

/** The active capabilities that ask for what this intent asks for, best first. */
export function findCapabilities(
  memory: Memory,
  query: Query,
  threshold: number,
): Discovered["capabilities"] {
  const words = wordsOf(query.intent);
  const found = memory.capabilities.flatMap((capability) => {
    const { intent, name } = capability;
    const isNamed = query.intent === name;
    const score = isNamed ? 1 : likeness(query, { intent, vector: memory.vectorOf(intent) }, threshold);
    if (score === undefined) return [];
    const terms = new Set(termsOf(intent));
    const shared = new Set(words.filter(({ term }) => terms.has(term)).map(({ text }) => text));
    const reason = isNamed ? "has this name" : `similarity of its intent: ${score.toFixed(2)}`;
    return [{ ...capability, score, reasons: [reason, ...sharedWords([...shared])] }];
  });
  return found.sort((a, b) => b.score - a.score);
}
