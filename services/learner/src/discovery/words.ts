import { stemmer } from "stemmer";
import { spellOut } from "./tool-text.ts";

/** Words that any request may hold, whatever it is about. */
const STOP_WORDS = new Set(
  `a about also am an and any are as at be been but by can could d do does for from had has have help how i if in into
  is it its just like ll m me my need of on or our please re s should so some t than that the their them then there
  these they this those to us ve want was we were what when where which who will with would you your`.split(
    /\s+/,
  ),
);

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const RUNS = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, "gu");

export interface Word {
  /** As it is indexed. */
  readonly term: string;
  /** As it was written, in lower case. */
  readonly text: string;
}

/** Scripts that have no spaces are indexed by overlapping pairs of characters. */
function pairs(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((next, i) => characters[i] + next);
}

export function wordsOf(text: string): Word[] {
  const plain = spellOut(text.normalize("NFKC")).toLowerCase();
  return [...plain.matchAll(RUNS)].flatMap(([run, unspaced]) => {
    if (unspaced) return pairs(run).map((pair) => ({ term: pair, text: pair }));
    if (STOP_WORDS.has(run)) return [];
    const unaccented = run.normalize("NFD").replace(/(?<=\p{sc=Latin})\p{M}+/gu, "");
    return [{ term: stemmer(unaccented), text: run }];
  });
}

export function termsOf(text: string): string[] {
  return wordsOf(text).map(({ term }) => term);
}
