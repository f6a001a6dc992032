import { stemmer } from "stemmer";
import { splitIdentifier } from "./tool-text.ts";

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

interface Word {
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
  const plain = splitIdentifier(text.normalize("NFKC")).toLowerCase();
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

/** The first of each is the word that tools' names mostly use, and the others are what people say for it. */
const SYNONYMS = new Map(
  [
    "write save store export dump",
    "read open load import",
    "delete remove erase drop",
    "search find lookup",
    "create make generate",
    "edit update change modify replace",
    "directory folder",
  ]
    .map(termsOf)
    .flatMap((terms) => terms.map((term) => [term, terms[0]!])),
);

/** For finding tools, where words that name the same action are one. */
export function searchWordsOf(text: string): Word[] {
  return wordsOf(text).map((word) => ({ ...word, term: SYNONYMS.get(word.term) ?? word.term }));
}

/** The same, for telling what a tool does. To import or load something is more than to read it. */
export function actionTermsOf(text: string): string[] {
  return termsOf(text).map((term) => (SYNONYMS.get(term) === "read" ? term : (SYNONYMS.get(term) ?? term)));
}

const FILLERS = new Set(
  `a about all also an and any are as at be by can for from has have i in is it its me my of on or
   please that the their them then there this to was what which with you your`.split(/\s+/),
);

const singular = (word: string): string => word.replace(/(?<=..)ies$/, "y").replace(/(?<=..[^su])s$/, "");

/**
 * The words of a sentence or an identifier, in lower case and in the singular, without fillers. They are not stemmed
 * as terms are, since they are compared with the names of fields and the values of enums. Stored classifiers were
 * fitted to these words, so a change here needs a new model format.
 */
export function keywordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1$3 $2$4").toLowerCase();
  const words = spaced.match(/\p{Script=Han}|(?:(?!\p{Script=Han})[\p{L}\p{N}])+/gu) ?? [];
  return words.filter((word) => !FILLERS.has(word)).map(singular);
}

/** Jaccard similarity: 1 for the same members, 0 for none in common. */
export function overlap<Item>(a: ReadonlySet<Item>, b: ReadonlySet<Item>): number {
  let shared = 0;
  for (const item of a) if (b.has(item)) shared += 1;
  return shared === 0 ? 0 : shared / (a.size + b.size - shared);
}
