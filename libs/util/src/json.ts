// JSON values. It needs no zod, so that a command can load it without slowing its start.

declare global {
  interface JSON {
    rawJSON(text: string): ExactInteger;
    isRawJSON(value: unknown): value is ExactInteger;
  }
}

/**
 * An integer whose digits a JavaScript number would change, such as a 64-bit id. `JSON.stringify` writes it as a bare
 * number. It does not survive a structured clone, so values cross threads and processes as JSON text.
 */
export type ExactInteger = { readonly rawJSON: string };

export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

export function isExactInteger(value: unknown): value is ExactInteger {
  return JSON.isRawJSON(value);
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isExactInteger(value);
}

/** A reviver makes parsing several times slower, and most texts have no number of this length. */
const MAY_HOLD_LONG_INTEGER = /(?:^|[\s:,[])-?\d{16}/;

function keepDigits(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return value;
  const { source = "" } = context ?? {};
  return /^-?\d+$/.test(source) && String(value) !== source ? JSON.rawJSON(source) : value;
}

/** `JSON.parse`, except that an integer which would be rounded becomes an `ExactInteger`. */
export function parseJson(text: string): Json {
  return JSON.parse(text, MAY_HOLD_LONG_INTEGER.test(text) ? keepDigits : undefined) as Json;
}

/** Nothing if the text is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** JSON text that is the same for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    isJsonObject(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
      : inner,
  );
}

export function sameJson(a: unknown, b: unknown): boolean {
  return canonicalJson(a) === canonicalJson(b);
}

export function nestsDeeperThan(value: unknown, depthMax: number): boolean {
  if (typeof value !== "object" || value === null || isExactInteger(value)) return false;
  return depthMax === 0 || Object.values(value).some((inner) => nestsDeeperThan(inner, depthMax - 1));
}

function holdsExactInteger(value: Json): boolean {
  if (typeof value !== "object" || value === null) return false;
  return isExactInteger(value) || Object.values(value).some(holdsExactInteger);
}

/** The value with each `ExactInteger` as the nearest number, for code that knows only plain JSON. */
export function withRoundedIntegers(value: Json): Json {
  return holdsExactInteger(value) ? (JSON.parse(JSON.stringify(value)) as Json) : value;
}
