// A JSON Schema as its author meant it. A well-formed one comes out equal, so that its tool's digest stays the same.
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { isEmptyList, listOf } from "./members.ts";

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const ONE_SCHEMA =
  words(`items additionalItems additionalProperties unevaluatedItems unevaluatedProperties contains
  propertyNames not if then else`);
const SCHEMA_MAP = words("properties patternProperties dependentSchemas $defs definitions");
const SCHEMA_LIST = words("allOf anyOf oneOf prefixItems");
const VALUE_LIST = words("required enum examples");
/** Null is a value for `default`, `const` and keywords of a server's own, and for these it can only mean "absent". */
const NEVER_NULL =
  words(`type title description format pattern $schema $id $ref $comment $anchor minimum maximum
  exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems minContains maxContains
  minProperties maxProperties dependencies dependentRequired deprecated readOnly writeOnly nullable contentEncoding
  contentMediaType`).union(ONE_SCHEMA.union(SCHEMA_MAP).union(SCHEMA_LIST).union(VALUE_LIST));

function subschema(value: Json): Json {
  if (value === null || isEmptyList(value)) return {};
  return isJsonObject(value) ? normalizeSchema(value) : value;
}

/** Gives nothing for a keyword that was not meant to be there. */
function keywordValue(keyword: string, value: Json, schema: JsonObject): Json | undefined {
  if (value === null) return NEVER_NULL.has(keyword) ? undefined : value;
  if (keyword === "type" && value === "") return undefined;
  if (keyword === "items" && Array.isArray(value) && (value.length > 0 || "additionalItems" in schema))
    return value.map(subschema);
  if (ONE_SCHEMA.has(keyword)) return subschema(value);
  if (SCHEMA_MAP.has(keyword)) {
    if (!isJsonObject(value)) return isEmptyList(value) ? {} : value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, subschema(inner)]));
  }
  if (SCHEMA_LIST.has(keyword))
    return isEmptyList(value) ? undefined : (listOf(value)?.map(subschema) ?? value);
  if (keyword === "required" && typeof value === "boolean") return undefined;
  return VALUE_LIST.has(keyword) ? (listOf(value) ?? value) : value;
}

export function normalizeSchema(schema: JsonObject): JsonObject {
  const normal: JsonObject = Object.fromEntries(
    Object.entries(schema).flatMap(([keyword, given]) => {
      const value = keywordValue(keyword, given, schema);
      return value === undefined ? [] : [[keyword, value]];
    }),
  );
  // Draft 3, which Jackson writes, has `required: true` on the property itself.
  const marked = Object.entries(isJsonObject(schema.properties) ? schema.properties : {})
    .filter(([, property]) => isJsonObject(property) && property.required === true)
    .map(([name]) => name);
  if (marked.length === 0) return normal;
  return { ...normal, required: [...new Set([...(listOf(normal.required) ?? []), ...marked])] };
}
