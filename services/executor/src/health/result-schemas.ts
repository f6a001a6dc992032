// The types of the results that a preview really got, so that code can be checked against them.
import type { CallState } from "@reprise/run";
import { isExactInteger, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

const DEPTH_MAX = 6;
const KEYS_MAX = 100;
/** Of all results together. Beyond that, types are left unknown. */
const VALUES_MAX = 50_000;
/** A longer result is data, whatever words it holds. */
const NOTICE_FIELDS_MAX = 3;
const NOTICE_FIELD = /^(error|errors|message|detail|found)$/i;

/** Such as `{ "error": "No such user" }` or a bare sentence, which a tool may give in place of what was asked for. */
function mayBeNotice(result: Json): boolean {
  if (!isJsonObject(result)) return !Array.isArray(result);
  const keys = Object.keys(result);
  return keys.length <= NOTICE_FIELDS_MAX && keys.some((key) => NOTICE_FIELD.test(key));
}

function typeOf(value: Json): string {
  if (isExactInteger(value)) return "number";
  return Array.isArray(value) ? "array" : typeof value;
}

/** A type that has every field that any of the values has. It allows anything where they say too little. */
function schemaOf(all: readonly Json[], depth: number, budget: { values: number }): JsonObject {
  const values = all.filter((value) => value !== null);
  budget.values -= values.length;
  if (depth > DEPTH_MAX || budget.values < 0) return {};
  const [type, ...others] = new Set(values.map(typeOf));
  if (type === undefined || others.length > 0) return {};
  if (type === "array") return { type, items: schemaOf((values as Json[][]).flat(), depth + 1, budget) };
  if (type !== "object") return { type };
  const fields = Map.groupBy(
    values.filter(isJsonObject).flatMap((value) => Object.entries(value)),
    ([key]) => key,
  );
  if (fields.size > KEYS_MAX) return {};
  const properties = [...fields].map(([key, entries]) => {
    const inner = entries.map(([, value]) => value);
    return [key, schemaOf(inner, depth + 1, budget)] as const;
  });
  return { type, properties: Object.fromEntries(properties) };
}

/** By tool. A tool has none unless every call of it was made, and gave data. */
export function resultSchemas(calls: readonly CallState[]): Record<string, JsonObject> {
  const budget = { values: VALUES_MAX };
  const schemas = [...Map.groupBy(calls, ({ tool }) => tool)].flatMap(([tool, own]) => {
    const results = own.flatMap(({ outcome, from, raw }) =>
      outcome?.kind === "value" && from === undefined && !raw ? [outcome.value] : [],
    );
    const isData = results.length === own.length && !results.some(mayBeNotice);
    return isData ? [[tool, schemaOf(results, 0, budget)] as const] : [];
  });
  return Object.fromEntries(schemas);
}

/** Whether, at some place in a result, the type has changed or a field has given way to another. One that only goes may be optional. */
export function isReshaped(before: Json | undefined, after: Json | undefined): boolean {
  if (!isJsonObject(before) || !isJsonObject(after)) return false;
  if (before.type !== after.type) return before.type !== undefined && after.type !== undefined;
  const [old, now] = [before.properties, after.properties];
  if (!isJsonObject(old) || !isJsonObject(now)) return isReshaped(before.items, after.items);
  const [oldKeys, keys] = [new Set(Object.keys(old)), new Set(Object.keys(now))];
  if (!oldKeys.isSubsetOf(keys) && !keys.isSubsetOf(oldKeys)) return true;
  return [...keys.intersection(oldKeys)].some((key) => isReshaped(old[key], now[key]));
}
