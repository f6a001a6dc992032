// An intent often asks for several things, and the most wordy of them would take every place in a ranking.
import { clausesOf } from "../text/clauses.ts";

const EXTENSIONS =
  "md|txt|log|jsonl?|[ct]sv|ya?ml|toml|xml|html?|pdf|docx?|xlsx?|pptx?|png|jpe?g|svg|gif|wav|mp[34]|py|[jt]sx?|sh|sql|patch|zip";
/** A word such as Node.js is no file. */
const FILE_NAME = new RegExp(String.raw`(?<!\S)(?![A-Z][a-z]+\.js\b)\S+\.(${EXTENSIONS})\b`, "g");
const ADDRESS = /\bhttps?:\/\/(?:www\.)?([^/\s]+)\S*/g;
const WRITES_FILE = /\b(sav|writ|stor|put|export|dump|output|creat|generat|draft)(e|ed|ing)?\b.*\bfile\b/i;
const READS_FILE = /\b(read|open|import|load|pars|from)(e|ing)?\b.*\bfile\b/i;
const EDITS_FILE = /\b(chang|edit|updat|modify|replac|fix|correct|bump|set|append)(e|ing)?\b.*\bfile\b/i;
const COPIES_FILE = /\b(copy|back up|duplicate)\b.*\bfile\b/i;
/** In "summarise it in a file", the file is not what is read. */
const USES_FILE =
  /\b(summari[sz]|translat|analy[sz]|compar|count|review|extract|insert)(e|ing)?\b(?! it\b| them\b).*\bfile\b/i;

/** How much of a part's score comes from the whole, which says what "it" is. */
const CONTEXT_SHARE = 0.2;
/** A tool that scores lower by this much is 1/e as likely to be the one meant. */
const SCORE_SCALE = 0.045;

/** The words in a path or an address are values, and say nothing of the tool. */
const withoutPlaces = (text: string): string =>
  text.replace(ADDRESS, "$1 URL").replace(FILE_NAME, "a $1 file");

/** "Export the orders to orders.csv" speaks of orders, but needs a tool that writes files as well. */
function fileAccessIn(clause: string): string[] {
  if (WRITES_FILE.test(clause)) return ["write file"];
  return READS_FILE.test(clause) ? ["read file"] : [];
}

/** What is less sure: the work may need these, or a tool may do all of it. That is worth a search, but is no step. */
function possibleAccessIn(clause: string): string[] {
  if (EDITS_FILE.test(clause)) return ["edit file"];
  if (COPIES_FILE.test(clause)) return ["read file", "write file"];
  return USES_FILE.test(clause) ? ["read file"] : [];
}

/** The searches to make besides that for the whole intent. There are none if it asks for one plain thing. */
export function partsOfIntent(intent: string): string[] {
  const plain = withoutPlaces(intent);
  const split = clausesOf(plain);
  const clauses = split.length > 1 ? split : [plain];
  const implied = clauses.flatMap((clause) => {
    const sure = fileAccessIn(clause);
    return sure.length > 0 ? sure : possibleAccessIn(clause);
  });
  return [...new Set([...clauses, ...implied])].filter((part) => part !== intent);
}

/** The parts in the order of the work: a file is read before its clause is done, and written after. */
export function stepsOfIntent(intent: string): string[] {
  return clausesOf(withoutPlaces(intent)).flatMap((clause) => {
    const access = fileAccessIn(clause);
    return WRITES_FILE.test(clause) ? [clause, ...access] : [...access, clause];
  });
}

/** For each tool, the probability that it is the one meant, and the score at which that would be 1. */
function chancesOf(scores: Float64Array): { chances: Float64Array; certain: number } {
  const best = scores.reduce((a, b) => Math.max(a, b), -Infinity);
  const weights = scores.map((score) => Math.exp((score - best) / SCORE_SCALE));
  const total = weights.reduce((a, b) => a + b, 0);
  return { chances: weights.map((weight) => weight / total), certain: best + SCORE_SCALE * Math.log(total) };
}

/**
 * Ranks a tool by its chance of being meant by the whole, plus that of being meant by the part that it fits best.
 * A part with a clear answer thus gets it, however low it scores, and idle words, which fit nothing, change little.
 * The result is on the scale of the whole's scores.
 */
export function blendParts(whole: Float64Array, parts: readonly Float64Array[]): Float64Array {
  if (parts.length === 0) return whole;
  const { chances, certain } = chancesOf(whole);
  const ofParts = parts.map(
    (part) =>
      chancesOf(part.map((score, at) => (1 - CONTEXT_SHARE) * score + CONTEXT_SHARE * whole[at]!)).chances,
  );
  return chances.map((chance, at) => {
    const inBestPart = ofParts.reduce((best, part) => Math.max(best, part[at]!), 0);
    return certain + SCORE_SCALE * Math.log((chance + inBestPart) / 2);
  });
}
