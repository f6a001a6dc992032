// Which parts of another's program an asker may see. Whatever is not known to be harmless is private.
import type { Json } from "@reprise/util/json";
import type { TextRole } from "../programs/outline.ts";
import { isCodeWord, isConstant, isErrorWord, isMadeOf, wordsIn } from "../text/common-words.ts";
import { scalarText } from "../text/values.ts";
import { CHUNK, coreOf, coresOf, type ToolVocabulary } from "./vocabulary.ts";

const SMALL_MAX = 100;
const ROUND_NUMBER = /^(10*|1e\d+|0\.0*1|0\.5|255|256|365|1024|3600(000)?|60000|86400(000)?)$/;
const SIZE_WORDS = new Set(
  "count limit max results depth page size offset head tail lines top first last".split(" "),
);
const SIZE_MAX = 1000;
/** Escapes, ranges and counts: the syntax of a regular expression that is written with letters or digits. */
const REGEX_SYNTAX =
  /\\[pP]\{\w+\}|\\[bBdDnrsStwW]|\[\^?[A-Za-z]{2}\]|a-[fz]|A-[FZ]|[01]-9|\{\d{1,3}(,\d{0,3})?\}/g;
/** A value in a query. A quote that closes one is followed by a space or by punctuation. */
const QUOTED = /'[^\s',;)][^']*'?/g;

/** Any other number within a text may be an id, an amount or a part of a date. */
function isCount(digits: string, before: string): boolean {
  const end = before.trimEnd().slice(-"offset".length);
  return /(limit|offset)$/i.test(end) || (/^[01]$/.test(digits) && !end.endsWith("="));
}

export type Span = readonly [start: number, end: number];

export class Disclosure {
  readonly #tools: ToolVocabulary;
  readonly #values: ReadonlySet<string>;
  readonly #words: ReadonlySet<string>;

  /** `values` are the chunks of the asker's intent that may stand in the program. */
  constructor(tools: ToolVocabulary, intent: string, values: readonly string[] = coresOf(intent)) {
    this.#tools = tools;
    this.#values = new Set(values);
    this.#words = new Set(wordsIn(intent));
  }

  allowsName(name: string): boolean {
    return isMadeOf(name, (word) => isCodeWord(word) || this.#tools.words.has(word) || this.#words.has(word));
  }

  /** A key that is a number, a path or an address is data, whatever its words. */
  allowsKey(key: string): boolean {
    return this.#isAsked(key) || (/^[\p{L}_$@][\p{L}\p{N}_$ -]*$/u.test(key) && this.allowsName(key));
  }

  allowsNumber(source: string): boolean {
    const digits = source.replaceAll("_", "");
    const isSmall = /^\d+$/.test(digits) && Number(digits) <= SMALL_MAX;
    return isSmall || ROUND_NUMBER.test(digits) || this.#values.has(digits);
  }

  /** Of what is sent to a tool, even a small number or a common word is someone's id, amount or choice. */
  allowsValue(name: string, value: Json): boolean {
    if (Array.isArray(value)) return value.every((item: Json) => this.allowsValue(name, item));
    const text = scalarText(value);
    if (text === undefined || this.#tools.choices.has(value) || isConstant(text) || this.#isAsked(text))
      return true;
    const isSize = SIZE_WORDS.has(wordsIn(name).at(-1) ?? "");
    return typeof value === "number" && isSize && (value <= SIZE_MAX || ROUND_NUMBER.test(text));
  }

  allowsRegex(pattern: string): boolean {
    const text = pattern
      .replaceAll("\\\\", " ")
      .replace(REGEX_SYNTAX, " ")
      .replace(/\\(?=\W)/g, "");
    return this.privateSpans(text.replace(/[*+?^$]/g, " "), "pattern").length === 0;
  }

  /** Neighbours are one span. */
  privateSpans(text: string, role: TextRole): Span[] {
    if (this.#tools.choices.has(text)) return [];
    const quoted = role === "query" ? [...text.matchAll(QUOTED)] : [];
    const spans: Span[] = [];
    for (const { 0: chunk, index } of text.matchAll(CHUNK)) {
      const isQuoted = quoted.some((value) => index > value.index && index < value.index + value[0].length);
      const core = coreOf(chunk);
      const isValue = isQuoted || (/^\d+$/.test(core) && !isCount(core, text.slice(0, index)));
      if (this.#allowsChunk(core, chunk, isValue ? "other" : role)) continue;
      const last = spans.at(-1);
      const start = last && text.slice(last[1], index).trim() === "" ? spans.pop()![0] : index;
      spans.push([start, index + chunk.length]);
    }
    return spans;
  }

  #allowsChunk(core: string, chunk: string, role: TextRole): boolean {
    if (core === "" || this.#values.has(core) || isConstant(chunk)) return true;
    // In a query, a dot joins a table to its column. Elsewhere it makes a file's or a host's name.
    if (role === "other" || (role === "query" ? /[/@]/ : /[./@]/).test(core)) return false;
    return role === "message" ? isMadeOf(chunk, isErrorWord) : this.allowsName(chunk);
  }

  #isAsked(text: string): boolean {
    return coresOf(text).every((core) => this.#values.has(core));
  }
}
