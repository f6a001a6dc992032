import { keywordsOf } from "./words.ts";

const CLAUSES_MAX = 8;
const CLAUSE_WORDS_MIN = 2;
const BOUNDARY =
  /[.?!;]\s+|[。？！；，\n]|(?<=^|\s)(?:and also|and|then|after that|finally)\b,?\s|,\s+(?=\p{L})/iu;
/** These make a step with no object, as in "fix the typo and commit". */
const LONE_ACTION = /^\s*(commit|push|merge|save|send|upload|publish|deploy|restart|summari[sz]e)\b/i;
const BACK_REFERENCE = /\b(it|its|that|this|these|those|them|their|his|her|results?|using|based on)\b/i;

/** The steps that an intent names, in order. A fragment too short to be a step joins the one before it. */
export function clausesOf(intent: string): string[] {
  const clauses: string[] = [];
  for (const piece of intent.split(BOUNDARY).filter((each) => each.trim() !== "")) {
    const words = keywordsOf(piece).filter((word) => /\p{L}/u.test(word));
    const standsAlone = words.length >= CLAUSE_WORDS_MIN || refersBack(piece) || LONE_ACTION.test(piece);
    if (clauses.length === 0 || (standsAlone && clauses.length < CLAUSES_MAX)) clauses.push(piece.trim());
    else clauses.push(`${clauses.pop()}, ${piece.trim()}`);
  }
  return clauses;
}

export function refersBack(clause: string): boolean {
  return BACK_REFERENCE.test(clause);
}
