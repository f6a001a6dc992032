// A value as a form holds it. What a plain field would alter, such as a 64-bit id, is held as JSON source text instead.
import { revealHidden } from "@reprise/review";
import { isExactInteger, isJsonObject, type Json } from "@reprise/util/json";
import { InputError, parseJson } from "../controls/parse-json.ts";

/** Tells source text from a string. It is random, so that no value can pass for it. */
const SOURCE_MARK = `${crypto.getRandomValues(new Uint32Array(2)).join("-")}:`;

export type Path = readonly (string | number)[];

export interface Problem {
  readonly path: Path;
  readonly message: string;
}

export const asSource = (text: string): string => SOURCE_MARK + text;

export const isSource = (data: unknown): data is string =>
  typeof data === "string" && data.startsWith(SOURCE_MARK);

function mapLeaves(value: unknown, change: (leaf: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (Array.isArray(value))
    return value.map((item, index) => mapLeaves(item, change, [...path, index]) ?? null);
  if (!isJsonObject(value)) return change(value, path);
  const entries = Object.entries(value).map(([key, inner]) => [
    key,
    mapLeaves(inner, change, [...path, key]),
  ]);
  return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
}

/** The library copies what it is given, and an `ExactInteger` does not survive that. */
export function withIntegersAsSource(value: unknown): unknown {
  return mapLeaves(value, (leaf) => (isExactInteger(leaf) ? asSource(leaf.rawJSON) : leaf));
}

/** A text field would not show a hidden character, and would drop a carriage return. */
export function toFormData(value: Json | undefined): unknown {
  return mapLeaves(withIntegersAsSource(value), (leaf) =>
    typeof leaf === "string" && revealHidden(leaf) !== leaf ? asSource(sourceOf(leaf)) : leaf,
  );
}

/** A blank field is left out. So is one that cannot be read, which is then among the problems. */
export function fromFormData(data: unknown): { value: Json | undefined; problems: Problem[] } {
  const problems: Problem[] = [];
  const value = mapLeaves(data, (leaf, path) => {
    if (!isSource(leaf)) return leaf;
    const text = sourceOf(leaf);
    try {
      return text.trim() === "" ? undefined : parseJson(text, "This cannot be read");
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push({ path, message: error.message });
      return undefined;
    }
  });
  return { value: value as Json | undefined, problems };
}

/** What a field for JSON shows. */
export function sourceOf(data: unknown): string {
  if (isSource(data)) return data.slice(SOURCE_MARK.length);
  return revealHidden(JSON.stringify(fromFormData(data).value, null, 2) ?? "");
}
