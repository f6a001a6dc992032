// The words by which a run is found in a list.
import { argumentsOf } from "./identifiers.ts";
import type { CallState, RunState } from "./state.ts";

const TEXT_CHARS_MAX = 64_000;
const INTENT_CHARS_MAX = 16_000;
/** A longer value that is no identifier is content, which nobody looks a run up by. */
const PLAIN_VALUE_CHARS_MAX = 100;
const VALUES_READ_MAX = 30_000;

function* valuesOf(calls: readonly CallState[]): Generator<string> {
  const plain: string[] = [];
  const all = calls.values().flatMap(({ args }) => argumentsOf(args));
  for (const { text, isIdentifying } of all.take(VALUES_READ_MAX)) {
    if (isIdentifying) yield text;
    else if (text.length <= PLAIN_VALUE_CHARS_MAX) plain.push(text);
  }
  yield* plain;
}

/** The most telling first, since a large run's are cut. */
function* termsOf({ submission, calls }: RunState): Generator<string> {
  const all = [...calls.values()];
  yield submission.intent?.slice(0, INTENT_CHARS_MAX) ?? "";
  yield* all.map(({ tool }) => tool);
  yield* valuesOf(all.filter(({ effect }) => effect !== "read"));
  yield* valuesOf(all.filter(({ effect }) => effect === "read"));
}

/** Its intent, its tools and its calls' short arguments, each once. */
export function searchTextOf(state: RunState): string {
  const terms = new Set<string>();
  let chars = 0;
  for (const term of termsOf(state)) {
    if (terms.has(term)) continue;
    chars += term.length + 1;
    if (chars > TEXT_CHARS_MAX) break;
    terms.add(term);
  }
  return [...terms].join("\n");
}

/** Each word must start the id or be somewhere in the text, in any case and order. */
export function matchesSearch(search: string, id: string, text: string): boolean {
  const [lowerId, lowerText] = [id.toLowerCase(), text.toLowerCase()];
  const words = search.toLowerCase().split(/\s+/);
  return words.every((word) => lowerId.startsWith(word) || lowerText.includes(word));
}
