// Cuts a result down to a bounded part that has the same structure, which bounds all the work on shapes.
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

export const TEXT_CHARS_MAX = 4000;
export const KEYS_MAX = 100;
export const DEPTH_MAX = 8;
const SAMPLE_CHARS_MAX = 24_000;
const ITEMS_MAX = 50;
const KEY_CHARS_MAX = 48;
const STRING_CHARS_MAX = 40;
const SCALAR_CHARS = 8;

export const ELLIPSIS = "…";
/** Stands for a part that was left out, about which the sample says nothing. */
const OMITTED: JsonObject = { [ELLIPSIS]: ELLIPSIS };

export const isOmitted = (value: JsonObject): boolean => value[ELLIPSIS] === ELLIPSIS;

interface Part {
  readonly value: Json;
  readonly chars: number;
}

const OMITTED_PART: Part = { value: OMITTED, chars: SCALAR_CHARS };

function startOf(text: string, charsMax: number): string {
  return text.length <= charsMax ? text : text.slice(0, charsMax).toWellFormed() + ELLIPSIS;
}

/** The items are spread over the list, as its start may be unlike its end. */
function sampleList(list: readonly Json[], charsMax: number, depth: number): Part {
  const count = Math.min(list.length, ITEMS_MAX);
  const items: Json[] = [];
  let chars = SCALAR_CHARS;
  for (let i = 0; i < count && chars < charsMax; i++) {
    const index = Math.round((i * (list.length - 1)) / Math.max(1, count - 1));
    const item = samplePart(list[index] ?? null, charsMax - chars, depth + 1);
    items.push(item.value);
    chars += item.chars;
  }
  return { value: items, chars };
}

function sampleObject(object: JsonObject, charsMax: number, depth: number): Part {
  const keys = Object.keys(object);
  const kept = keys.slice(0, KEYS_MAX);
  let chars = kept.reduce((sum, key) => sum + Math.min(key.length, KEY_CHARS_MAX), SCALAR_CHARS);
  if (chars > charsMax) return OMITTED_PART;
  const entries = kept.map((key): [string, Json] => {
    // Half of what is left, so that one long list does not crowd out the fields after it.
    const share = (charsMax - chars) / (kept.length > 1 ? 2 : 1);
    const part = samplePart(object[key] ?? null, share, depth + 1);
    chars += part.chars;
    return [startOf(key, KEY_CHARS_MAX), part.value];
  });
  if (keys.length > kept.length) entries.push([ELLIPSIS, OMITTED]);
  return { value: Object.fromEntries(entries), chars };
}

function samplePart(value: Json, charsMax: number, depth: number): Part {
  if (typeof value === "string") {
    const start = startOf(value, STRING_CHARS_MAX);
    return { value: start, chars: SCALAR_CHARS + start.length };
  }
  if (!Array.isArray(value) && !isJsonObject(value)) return { value, chars: SCALAR_CHARS };
  if (depth >= DEPTH_MAX) return OMITTED_PART;
  return isJsonObject(value) ? sampleObject(value, charsMax, depth) : sampleList(value, charsMax, depth);
}

/** The field of a result that only wraps a text, as `{ content: "…" }` does. */
export function wrappedTextOf(result: Json): { readonly key: string; readonly text: string } | undefined {
  const [key, ...others] = isJsonObject(result) ? Object.keys(result) : [];
  if (key === undefined || others.length > 0 || key.length > KEY_CHARS_MAX) return undefined;
  const text = (result as JsonObject)[key];
  return typeof text === "string" ? { key, text } : undefined;
}

/** It still holds data, so it is kept and shown only where the result itself may be. */
export function sampleOf(result: Json): Json {
  if (typeof result === "string") return startOf(result, TEXT_CHARS_MAX);
  const wrapped = wrappedTextOf(result);
  if (wrapped) return { [wrapped.key]: startOf(wrapped.text, TEXT_CHARS_MAX) };
  return samplePart(result, SAMPLE_CHARS_MAX, 0).value;
}
