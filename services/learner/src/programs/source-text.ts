import { isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

/** Code that gives this value. `special` may supply the code for an object. */
export function sourceOf(value: Json, special?: (object: JsonObject) => string | undefined): string {
  // Without the suffix, JavaScript would round it.
  if (isExactInteger(value)) return `${value.rawJSON}n`;
  if (Array.isArray(value)) return `[${value.map((item: Json) => sourceOf(item, special)).join(", ")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value);
  // Only a computed "__proto__" is an ordinary key.
  const field = ([key, inner]: [string, Json]): string =>
    `${key === "__proto__" ? `["__proto__"]` : JSON.stringify(key)}: ${sourceOf(inner, special)}`;
  return special?.(value) ?? `{ ${Object.entries(value).map(field).join(", ")} }`;
}
