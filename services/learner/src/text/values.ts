// What the learner reads from the values of a run.
import { isExactInteger, isJsonObject, type Json } from "@reprise/util/json";

interface Part {
  /** The nearest key above it. */
  readonly key: string;
  readonly value: Json;
}

const PARTS_MAX = 2000;

/** How a text or a number is written in a sentence. */
export function scalarText(value: unknown): string | undefined {
  if (isExactInteger(value)) return value.rawJSON;
  return typeof value === "string" || typeof value === "number" ? String(value) : undefined;
}

export const isLeaf = (value: Json): boolean => !Array.isArray(value) && !isJsonObject(value);

/** A value and those within it, shallowest first, up to a limit. */
export function partsOf(root: Json | undefined): Part[] {
  const parts: Part[] = root === undefined ? [] : [{ key: "", value: root }];
  for (const { key, value } of parts) {
    const room = PARTS_MAX - parts.length;
    if (room === 0) break;
    if (Array.isArray(value)) parts.push(...value.slice(0, room).map((item: Json) => ({ key, value: item })));
    else if (isJsonObject(value)) {
      for (const name of Object.keys(value).slice(0, room)) parts.push({ key: name, value: value[name]! });
    }
  }
  return parts;
}

/** All but `null`, `false`, 0 and the empty text, which is what code gives when it finds nothing. */
export function contentsOf(root: Json | undefined): Json[] {
  return partsOf(root).flatMap(({ value }) => (value && isLeaf(value) ? [value] : []));
}
