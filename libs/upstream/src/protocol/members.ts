// JSON encoders differ in how they write "nothing", an empty object, a list and a member's name.
import { isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

const plainName = (name: string): string => name.replaceAll("_", "").toLowerCase();

/** The members that are not null. One of `names` is also known in another case, or with underscores. */
export function membersOf(value: Json | undefined, names: readonly string[] = []): JsonObject {
  if (!isJsonObject(value)) return {};
  if (Object.keys(value).every((key) => names.includes(key) && value[key] !== null)) return value;
  const nameOf = (key: string): string => {
    if (names.includes(key)) return key;
    const name = names.find((one) => plainName(one) === plainName(key));
    return name !== undefined && (value[name] ?? null) === null ? name : key;
  };
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === null ? [] : [[nameOf(key), member]])),
  );
}

export const isEmptyList = (value: Json | undefined): boolean => Array.isArray(value) && value.length === 0;

/** Absent, or what Go writes for a field that was never set: a zero, or a struct of them. */
export function isBlank(value: Json | undefined): boolean {
  const isZero = (inner: Json | undefined): boolean => !inner || isEmptyList(inner);
  return isZero(value) || (isJsonObject(value) && Object.values(value).every(isZero));
}

/** PHP writes a list that has gaps as an object with the indexes as keys. */
export function listOf(value: Json | undefined): readonly Json[] | undefined {
  if (Array.isArray(value)) return value;
  const isIndexed = isJsonObject(value) && Object.keys(value).every((key) => /^\d+$/.test(key));
  return isIndexed ? Object.values(value) : undefined;
}

export function isTrue(value: Json | undefined): boolean {
  return value === true || value === 1 || (typeof value === "string" && /^(true|1)$/i.test(value));
}

/** For a sentence about a value of the wrong type. */
export function kindOf(value: Json): string {
  if (Array.isArray(value)) return "a list";
  if (isExactInteger(value)) return "a number";
  return isJsonObject(value) ? "an object" : `a ${typeof value}`;
}

/** The value as `JSON.parse` would have read it. */
export function rounded<Value extends Json>(value: Value): Value {
  try {
    return JSON.parse(JSON.stringify(value)) as Value;
  } catch {
    // Too deep to copy. Whoever takes the value enforces the limit on nesting.
    return value;
  }
}
