// What the spelling of a key says about whether it is a field's name or a piece of data.
import { FIELD_WORDS } from "./field-words.ts";

/** Words that anyone who may see a tool's type knows already. */
export type Vocabulary = (word: string) => boolean;

const NAME = /^[_$@]{0,2}[A-Za-z][A-Za-z0-9]*(?:[_ -][A-Za-z0-9]+)*$/;
const ENDINGS = [
  [/s$/, ""],
  [/es$/, ""],
  [/ies$/, "y"],
  [/ed$/, ""],
  [/ed$/, "e"],
] as const;
/** Shorter stems would turn names into words, as "Ted" into "t". */
const STEM_CHARS_MIN = 3;

/** In lower case, split at punctuation and at the humps of camel case. */
export function wordsIn(text: string): string[] {
  const spaced = text.replace(/([a-z0-9])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

export const isFieldWord: Vocabulary = (word) =>
  FIELD_WORDS.has(word) ||
  word === "ids" ||
  ENDINGS.some(([ending, replacement]) => {
    const stem = word.replace(ending, replacement);
    return stem.length >= STEM_CHARS_MIN && FIELD_WORDS.has(stem);
  });

export function isKnownName(key: string, isKnown: Vocabulary): boolean {
  return NAME.test(key) && wordsIn(key).every(isKnown);
}

/** False for what is certainly data: addresses, ids, dates, paths and phrases. */
export function mayBeName(key: string): boolean {
  return /^[_$@]{0,2}[A-Za-z][A-Za-z_]*$/.test(key) || isKnownName(key, isFieldWord);
}
