import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

const TYPES: ReadonlySet<Json> = new Set([
  "null",
  "boolean",
  "integer",
  "number",
  "string",
  "array",
  "object",
]);

const BLANKS = new Map<Json | undefined, Json>(
  Object.entries({ string: "", number: 0, integer: 0, boolean: false, array: [] }),
);

const isTypes = (type: Json): boolean =>
  [type].flat().length > 0 && [type].flat().every((name) => TYPES.has(name));

/**
 * What is still plain in a schema that cannot be compiled: its types, properties, required names and choices.
 * Whatever fits the schema as its author meant it also fits the outline.
 */
export function outlineOf(schema: Json | undefined): JsonObject {
  if (!isJsonObject(schema)) return {};
  const { type = null, nullable, properties, required, items, enum: choices, prefixItems } = schema;
  const isClosed = schema.additionalProperties === false && !isJsonObject(schema.patternProperties);
  return {
    ...(isTypes(type) && { type, nullable: nullable === true || [type].flat().includes("null") }),
    ...(isJsonObject(properties) && {
      properties: Object.fromEntries(
        Object.entries(properties).map(([name, inner]) => [name, outlineOf(inner)]),
      ),
      additionalProperties: !isClosed,
    }),
    ...(Array.isArray(required) && { required: required.filter((name) => typeof name === "string") }),
    ...(Array.isArray(choices) && choices.length > 0 && { enum: choices }),
    ...(!prefixItems && isJsonObject(items) && { items: outlineOf(items) }),
  };
}

/** The emptiest value of a schema's shape, for a person to fill in. */
export function blankOf(schema: Json | undefined): Json {
  if (!isJsonObject(schema)) return null;
  const { type, properties, required } = schema;
  if (type !== "object") return BLANKS.get(type) ?? null;
  const names: readonly Json[] = Array.isArray(required) ? required : [];
  return Object.fromEntries(
    names.map((name) => [name, blankOf(isJsonObject(properties) ? properties[String(name)] : undefined)]),
  );
}
