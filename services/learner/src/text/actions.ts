// Embeddings put "list the open orders" beside "delete the open orders", so intents are compared by their verbs too.
import { clausesOf } from "./clauses.ts";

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
