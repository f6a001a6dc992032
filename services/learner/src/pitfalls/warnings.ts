// Puts a pitfall in one line that every key of the tenant may read.
import type { CatalogueTool } from "@reprise/contracts";
import { markOf } from "../episodes/lesson.ts";
import { type ToolVocabulary, vocabularyOf } from "../examples/vocabulary.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import { isBuiltInName, isCodeWord, isErrorWord, isMadeOf } from "../text/common-words.ts";
import type { Change } from "./changes.ts";
import type { Pitfall } from "./pitfalls.ts";

const ERROR_CHARS_MAX = 120;
const CHANGES_MAX = 3;
const CHOICE_CHARS_MAX = 40;
/** A quoted text, or a word with what sticks to it. An apostrophe opens no quote. */
const TOKEN = /"[^"]*"?|`[^`]*`?|'[^']*'?|[^\s"'`,;()[\]{}]+(?:'(?:t|s)\b)?/g;
/** Elsewhere, such a number could be an amount or an id. */
const STATUS = /^[45]\d\d[.:]?$/;
const BEFORE_STATUS = /(^|\b(http|status|status code|error)[: (]+)$/i;
const NAME = /^[A-Za-z_][\w-]{0,39}$/;

/** Only common words and the tool's own are kept, so neither a value nor much of an instruction gets through. */
function withoutPrivateWords(message: string, { words, choices }: ToolVocabulary): string {
  const isKnown = (word: string): boolean => isErrorWord(word) || (/\D/.test(word) && words.has(word));
  const isKept = (token: string): boolean => {
    if (!/^["'`]/.test(token))
      return !/\w[./\\@:]+\w|[/\\]/.test(token) && isMadeOf(token.replace(/n't$/, ""), isKnown);
    const quoted = token.slice(1, -1);
    return (
      NAME.test(quoted) &&
      (choices.has(quoted) || isBuiltInName(quoted) || isMadeOf(quoted, (word) => words.has(word)))
    );
  };
  const masked = message.replace(TOKEN, (token, at: number) =>
    isKept(token) || (STATUS.test(token) && BEFORE_STATUS.test(message.slice(0, at))) ? token : "…",
  );
  const line = masked
    .replace(/[\s\p{C}]+/gu, " ")
    .replace(/…(?:[ ,]*…)+/g, "…")
    .trim();
  return line.length > ERROR_CHARS_MAX ? `${line.slice(0, ERROR_CHARS_MAX)}…` : line;
}

function describeChange(change: Change, { words, choices }: ToolVocabulary): string {
  const named = (key: string): string =>
    NAME.test(key) && isMadeOf(key, (word) => words.has(word) || isCodeWord(word)) ? key : "an argument";
  switch (change.kind) {
    case "added":
    case "changed": {
      const choice = JSON.stringify([true, false, ...choices].find((value) => markOf(value) === change.mark));
      if (choice && choice.length <= CHOICE_CHARS_MAX) return `gave ${named(change.key)}: ${choice}`;
      if (change.kind === "added") return `added ${named(change.key)}`;
      const [[type], [was]] = [change.mark.split(" "), change.was.split(" ")];
      return type === was
        ? `gave ${named(change.key)} another value`
        : `gave ${named(change.key)} as ${type}, not ${was}`;
    }
    case "removed":
      return `left out ${named(change.key)}`;
    case "calledFirst":
      return `called ${change.tool} first`;
    case "calledLater":
      return `called it before ${change.tool}`;
    case "replaced":
      return `called ${change.tool} instead`;
    case "read":
      return change.members.length > 0
        ? `used ${change.members.map((name) => `.${name}`).join(", ")}`
        : "read the result another way";
  }
}

function lineOf({ failure, recurrence, changes }: Pitfall, tool: CatalogueTool, view: TenantView): string {
  const vocabulary = vocabularyOf([tool]);
  const what = failure.isMisreading ? "A program failed on its result" : "Failed";
  const after = recurrence?.after && view.offers(recurrence.after) ? ` after ${recurrence.after}` : "";
  const when = recurrence
    ? `${after} in ${recurrence.failures} of its last ${recurrence.runs} runs`
    : " before";
  const words = withoutPrivateWords(failure.message, vocabulary);
  // As one JSON string, so that nothing in it can pass for Reprise's words.
  const error = /\p{L}/u.test(words) ? `, with the error ${JSON.stringify(words)}` : "";
  const made = changes
    .filter((change) => !("tool" in change) || view.offers(change.tool))
    .slice(0, CHANGES_MAX);
  const mend =
    made.length > 0
      ? ` The mend that worked ${made.map((change) => describeChange(change, vocabulary)).join(" and ")}.`
      : "";
  return `${what}${when}${error}.${mend}`;
}

export function warningsFor(id: string, view: TenantView): string[] {
  const tool = view.tools.find((each) => each.id === id);
  return tool ? view.pitfalls.of(id, tool.digest).map((pitfall) => lineOf(pitfall, tool, view)) : [];
}
