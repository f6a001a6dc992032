// Which parts of another's program an asker may see. Whatever is not known to be harmless is private.
import type { Json } from "@reprise/util/json";
import type { TextRole } from "../programs/outline.ts";
import { isCodeWord, isConstant, isErrorWord, isMadeOf, wordsIn } from "../text/common-words.ts";
import { scalarText } from "../text/values.ts";
import { termsOf } from "../text/words.ts";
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
/** A value in a query, without its wildcards. A quote that closes one is followed by a space or by punctuation. */
const QUOTED = /'(?![\s',;)])%*((?:[^'%]|''|%(?!'|$))*)%?'?/dg;
const WRITTEN_TABLE = /\b(delete from|update|into|truncate|table( if( not)? exists)?)\s+["`[]?$/i;
/** Enough of what stands before a word to tell its part in a query. */
const CONTEXT_CHARS = 40;

/** Any other number within a text may be an id, an amount or a part of a date. */
function isCount(digits: string, before: string): boolean {
  const end = before.trimEnd().slice(-"offset".length);
  return /(limit|offset)$/i.test(end) || (/^[01]$/.test(digits) && !end.endsWith("="));
}

export interface Span {
  readonly start: number;
  readonly end: number;
  /** It stands between a query's quotes. */
  readonly isQuoted: boolean;
}

interface Request {
  readonly intent: string;
  /** The intent that the program served. */
  readonly earlier: string;
  /** The chunks of the asker's intent that may stand in the program. */
  readonly values: readonly string[];
}

export class Disclosure {
  readonly #tools: ToolVocabulary;
  readonly #values: ReadonlySet<string>;
  readonly #words: ReadonlySet<string>;
  readonly #terms: ReadonlySet<string>;
  /** What only the earlier intent said. As a value, it would answer the earlier question. */
  readonly #outdated: ReadonlySet<string>;

  constructor(tools: ToolVocabulary, { intent, earlier, values }: Request) {
    this.#tools = tools;
    this.#values = new Set(values);
    this.#words = new Set(wordsIn(intent));
    this.#terms = new Set(termsOf(intent));
    this.#outdated = new Set(coresOf(earlier)).difference(new Set(coresOf(intent)));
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
    if (this.#outdated.has(digits)) return false;
    const isSmall = /^\d+$/.test(digits) && Number(digits) <= SMALL_MAX;
    return isSmall || ROUND_NUMBER.test(digits) || this.#values.has(digits);
  }

  /** Of what is sent to a tool, even a small number or a common word is someone's id, amount or choice. */
  allowsValue(name: string, value: Json): boolean {
    if (Array.isArray(value)) return value.every((item: Json) => this.allowsValue(name, item));
    const text = scalarText(value);
    if (text === undefined || isConstant(text) || this.#isAsked(text)) return true;
    if (this.#outdated.has(text.toLowerCase())) return false;
    if (this.#tools.choices.has(value)) return true;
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

  /** Neighbours are one span, and so is a quoted value. */
  privateSpans(text: string, role: TextRole): Span[] {
    if (role === "pattern" && this.#outdated.has(text.toLowerCase()))
      return [{ start: 0, end: text.length, isQuoted: false }];
    if (this.#tools.choices.has(text)) return [];
    const quoted = role === "query" ? [...text.matchAll(QUOTED)].map(({ indices }) => indices![1]!) : [];
    const spans: Span[] = quoted
      .filter((range) => !this.#isAsked(text.slice(...range)))
      .map(([start, end]) => ({ start, end, isQuoted: true }));
    for (const { 0: chunk, index } of text.matchAll(CHUNK)) {
      const end = index + chunk.length;
      if (quoted.some(([from, to]) => end > from && index < to)) continue;
      if (this.#allowsAfter(text.slice(Math.max(0, index - CONTEXT_CHARS), index), chunk, role)) continue;
      const last = spans.at(-1);
      const isNeighbour = last?.isQuoted === false && text.slice(last.end, index).trim() === "";
      spans.push({ start: isNeighbour ? spans.pop()!.start : index, end, isQuoted: false });
    }
    return spans.sort((a, b) => a.start - b.start);
  }

  #allowsAfter(before: string, chunk: string, role: TextRole): boolean {
    const core = coreOf(chunk);
    if (/^\d+$/.test(core) && (!isCount(core, before) || this.#outdated.has(core)))
      return this.#values.has(core);
    // However common its name, another job's table is the wrong one to change.
    const isTarget = role === "query" && WRITTEN_TABLE.test(before) && !/^(if|set|or|table)$/.test(core);
    if (isTarget && !termsOf(core).every((term) => this.#terms.has(term))) return false;
    return this.#allowsChunk(core, chunk, role);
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
