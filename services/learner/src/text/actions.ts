// Embeddings put "list the open orders" beside "delete the open orders", so intents are compared by their verbs too.
import { clausesOf } from "./clauses.ts";
import { actionTermsOf } from "./words.ts";

const anyOf = (words: string): RegExp =>
  new RegExp(String.raw`(?<![\w./-])(${words.trim().replace(/\s+/g, "|")})(?![\w/-]|\.\w)`, "i");

/** Kinds of change that take something away, each with the words that ask for it. */
const LOSSES = [
  "delet(e|ing) remov(e|ing) eras(e|ing) drop(ping)? purg(e|ing) truncate wipe discard destroy prune",
  "mov(e|ing) renam(e|ing) relocat(e|ing) replac(e|ing) archive",
  `undo reset revert disable deactivate cancel revoke reject stop close
   un(stage|lock|block|assign|subscribe|install|publish|archive|pin|link|set|mute|follow)`,
].map(anyOf);
const CHANGE =
  anyOf(`add append approve assign commit copy create edit enable export import insert load make mark merge
  post publish push put save send set stage store update upload write`);
const LOOK =
  anyOf(`analy[sz]e are calculate check compute count describe display does find get how is list look read
  retrieve search show summari[sz]e tally view what when where which who why`);
/** "Count the rows into out.txt" goes on to change something. */
const DESTINATION = anyOf("to into");

const beginsWith = (verbs: RegExp, text: string): boolean => text.search(verbs) === 0;

const LEAD_IN = /^((please|also|but|first|next|now|after|before|once|can|could|you|I (want|need) to)\s+)+/i;
const PREPOSITION = anyOf(
  "about after as at before but by for from if in into of on once to under using with",
);
/** A word that has such an object is a verb, whether or not it is listed. */
const COMMAND = /^\S+ ((up|out|to) )?(the|an?|its?|them|their|my|our|all|each|every\w*)\b/i;
/** "On a new branch" asks for a branch to be made. */
const NEW_PLACE = /\b(?:in|into|on|to) an? new (.+)/i;

/** Its words are as `actionTermsOf` gives them. */
export interface Action {
  readonly verb: string | undefined;
  readonly object: readonly string[];
  /** A `command` has a verb that may or may not change something, and `other` words may be no verb at all. */
  readonly kind: "loss" | "change" | "command" | "other";
}

const objectIn = (text: string): string[] => actionTermsOf(text.split(PREPOSITION, 1)[0]!);

function kindOf(text: string): Action["kind"] {
  if (LOSSES.some((loss) => beginsWith(loss, text))) return "loss";
  if (beginsWith(CHANGE, text)) return "change";
  return COMMAND.test(text) ? "command" : "other";
}

/** What a clause asks for besides looking, going by how it and its subordinate parts begin. */
export function actionsOf(clause: string): Action[] {
  const spoken = clause.split(/, | (?=after |before )/).flatMap((piece): Action[] => {
    const text = piece.replace(LEAD_IN, "");
    const [first = "", ...rest] = text.split(/\s+/);
    const [verb] = actionTermsOf(first);
    if (verb === undefined || beginsWith(LOOK, text) || beginsWith(PREPOSITION, text)) return [];
    return [{ verb, object: objectIn(rest.join(" ")), kind: kindOf(text) }];
  });
  const place = NEW_PLACE.exec(clause)?.[1];
  return place ? [...spoken, { verb: undefined, object: objectIn(place), kind: "change" }] : spoken;
}

/** Whether every clause begins as a question or a lookup does. */
export function onlyLooks(intent: string): boolean {
  const clauses = clausesOf(intent.replace(/^(please|can you|could you)\s+/i, ""));
  // A lone verb, as in "find the duplicates and delete", is joined to the clause before it.
  const joined = clauses.flatMap((clause) => clause.split(", ").slice(1));
  return (
    clauses.every((clause) => beginsWith(LOOK, clause)) &&
    !joined.some((rest) => [CHANGE, ...LOSSES].some((verbs) => beginsWith(verbs, rest))) &&
    !DESTINATION.test(intent)
  );
}

/** Whether a program that may write, and was made for the `earlier` intent, would do what this one does not ask for. */
export function asksOtherAction(intent: string, earlier: string): boolean {
  if (LOSSES.some((loss) => loss.test(earlier) && !loss.test(intent))) return true;
  if (onlyLooks(earlier)) return LOSSES.some((loss) => loss.test(intent) && !loss.test(earlier));
  return onlyLooks(intent) && CHANGE.test(earlier);
}
