// Finds the files that a result lists. A name in a sentence or in a URL is not listed.
import { shorten } from "@reprise/run";
import { isJsonObject, type Json, tryParseJson } from "@reprise/util/json";

const RESULT_CHARS_MAX = 50_000;
const ENTRY_CHARS_MAX = 400;
const DEPTH_MAX = 32;

const words = (text: string): string[] => text.split(" ");

/** Formats of records, of which one can stand where another was expected. */
export const DATA_KINDS: ReadonlySet<string> = new Set(words("json jsonl xml csv tsv yaml parquet xlsx"));
const OTHER_KINDS = words("pdf docx pptx txt md html png jpg gif svg webp mp3 wav mp4 zip gz");
const SPELLINGS = { yml: "yaml", ndjson: "jsonl", xls: "xlsx", jpeg: "jpg", htm: "html", markdown: "md" };
const KINDS = new Map([
  ...[...DATA_KINDS, ...OTHER_KINDS].map((kind) => [kind, kind] as const),
  ...Object.entries(SPELLINGS),
]);

/** A name, after any mark such as `[FILE]`, and before any size. */
const ENTRY =
  /((?<=^\[FILE\] )[^/\\]+|(?<![^\s/\\])[^\s/\\]+)\.([a-z]\w{0,7})(?:\s+\(?[\d.,]+ ?[a-z]{0,5}\)?)?$/i;
const FOLDER_ENTRY = /^\[DIR\]|\/$/;
/** These lie beside the work in many folders, and are no part of it. */
const HOUSEKEEPING =
  /^(?:\..*|readme|license|changelog|package|package-lock|tsconfig|pom|(?:docker-)?compose|.*config)$/i;

export interface ListedFile {
  readonly stem: string;
  readonly name: string;
  readonly kind: string;
}

/** The kind of file that an extension, or a word in a name, stands for. */
export function kindOf(word: string): string | undefined {
  return KINDS.get(word.toLowerCase());
}

export function fileNamed(entry: string): ListedFile | undefined {
  if (entry.length > ENTRY_CHARS_MAX || entry.includes("://")) return undefined;
  const [, stem, extension = ""] = ENTRY.exec(entry) ?? [];
  const kind = kindOf(extension);
  return stem && kind ? { stem, name: `${stem}.${extension}`, kind } : undefined;
}

/** Every text in a value. */
export function textsIn(value: Json, depth = 0): string[] {
  if (typeof value === "string") return [value];
  if (depth === DEPTH_MAX || !(isJsonObject(value) || Array.isArray(value))) return [];
  return Object.values(value).flatMap((inner: Json) => textsIn(inner, depth + 1));
}

function entriesIn(text: string): string[] {
  const parsed = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
  if (parsed !== undefined) return textsIn(parsed);
  const lines = text.split("\n").map((line) => line.trim());
  const entries = lines.filter((line) => line !== "" && !FOLDER_ENTRY.test(line));
  const files = entries.filter((line) => line.length <= ENTRY_CHARS_MAX && ENTRY.test(line));
  // Two lines may go to a heading and a total.
  return files.length > 0 && 2 * files.length >= entries.length - 2 ? files : [];
}

export function listedFiles(result: Json): ListedFile[] {
  return textsIn(shorten(result, RESULT_CHARS_MAX))
    .flatMap(entriesIn)
    .flatMap((entry) => fileNamed(entry) ?? []);
}

export function isHousekeeping({ stem }: ListedFile): boolean {
  return HOUSEKEEPING.test(stem);
}
