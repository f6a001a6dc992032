// Writes a task's arguments as JavaScript, with each `{ "$ref": "id.path" }` reading an earlier result.
import { tooDeep } from "@reprise/language/syntax";
import { isExactInteger, isJsonObject, type Json } from "@reprise/util/json";
import { noSuchTask, taskListError } from "./task-errors.ts";

export interface ReferenceScope {
  readonly ids: ReadonlySet<string>;
  readonly nestingDepthMax: number;
  /** The JavaScript for a task's result. */
  resultOf(id: string): string;
}

const PATH = /^(?:\.[^.[\]]+|\[\d+\])*$/;

/** A path that leads nowhere is an error, since a call with a silently missing argument could do harm. */
const FOLLOW = `((value, keys, reference) => {
  for (let i = 0; i < keys.length; i++) {
    if (value === null || value === undefined || !Object.hasOwn(value, keys[i])) {
      throw new ReferenceError('The $ref "' + reference + '" finds nothing at "' + keys[i] + '".');
    }
    value = value[keys[i]];
  }
  return value;
})`;

/** The JavaScript for a value. `writeInner` writes what it holds. */
export function writeValue(
  value: Json,
  writeInner: (inner: Json) => string = (inner) => writeValue(inner),
): string {
  if (isExactInteger(value)) return `${value.rawJSON}n`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (!isJsonObject(value)) return `[${value.map((inner) => writeInner(inner)).join()}]`;
  // Only as a computed key is "__proto__" an own property.
  const keyOf = (key: string): string => (key === "__proto__" ? '["__proto__"]' : JSON.stringify(key));
  const fields = Object.entries(value).map(([key, inner]) => `${keyOf(key)}:${writeInner(inner)}`);
  return `{${fields.join()}}`;
}

export function writeArguments(value: Json, scope: ReferenceScope, depth = 1): string {
  if (!isJsonObject(value) && !Array.isArray(value)) return writeValue(value);
  if (depth > scope.nestingDepthMax) throw tooDeep(scope.nestingDepthMax);
  if (isJsonObject(value) && Object.keys(value).join() === "$ref") return writeReference(value.$ref!, scope);
  return writeValue(value, (inner) => writeArguments(inner, scope, depth + 1));
}

function writeReference(reference: Json, scope: ReferenceScope): string {
  if (typeof reference !== "string")
    throw taskListError(`has a $ref that is not a string such as "id.path".`);
  // An id may hold dots, so the longest that fits wins.
  const ends = [...Array.from(reference.matchAll(/[.[]/g), ({ index }) => index), reference.length];
  const end = ends.findLast((index) => scope.ids.has(reference.slice(0, index)));
  const quoted = JSON.stringify(reference);
  if (end === undefined) throw noSuchTask(`has the $ref ${quoted}`, reference.slice(0, ends[0]), scope.ids);
  const path = reference.slice(end);
  if (!PATH.test(path))
    throw taskListError(`has the $ref ${quoted}, whose path is not like "id.items[0].name".`);
  const result = scope.resultOf(reference.slice(0, end));
  return path === "" ? result : `${FOLLOW}(${result}, ${JSON.stringify(path.match(/[^.[\]]+/g))}, ${quoted})`;
}
