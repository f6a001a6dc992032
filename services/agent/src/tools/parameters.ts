// A tool's input schema, in a form that model servers take: one that they refuse fails the whole request.
// It may allow more than the real schema does, and the run checks each call against the real one.
import { resolveReference } from "@reprise/language/signatures";
import { canonicalJson, isJsonObject, type Json, type JsonObject } from "@reprise/util/json";

const SCHEMA_CHARS_MAX = 2500;
const DEPTH_MAX = 16;
const REFERENCES_MAX = 200;

const TYPES: readonly Json[] = ["object", "array", "string", "number", "integer", "boolean", "null"];
/** Anthropic refuses any other name for an argument. */
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;
/** Servers check patterns with other engines than JavaScript's. */
const UNPORTABLE_PATTERN = /\\[pPu]|\(\?</;

const isText = (value: Json): value is string => typeof value === "string";
const isNumber = (value: Json): boolean => typeof value === "number";
const listOf = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? value : []);
const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});
const requiredBy = ({ required }: JsonObject): string[] => listOf(required).filter(isText);
const distinct = <Item>(items: readonly Item[]): Item[] => [
  ...new Map(items.map((item) => [canonicalJson(item), item])).values(),
];

/** The keywords that are passed on as they are, if their value is of the kind that JSON Schema 2020-12 wants. */
const PLAIN_KEYWORDS: Readonly<Record<string, (value: Json) => boolean>> = {
  description: isText,
  format: isText,
  pattern: (value) => isText(value) && !UNPORTABLE_PATTERN.test(value),
  enum: (value) => listOf(value).length > 0,
  const: () => true,
  default: () => true,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isNumber,
  exclusiveMaximum: isNumber,
  minLength: isNumber,
  maxLength: isNumber,
  minItems: isNumber,
  maxItems: isNumber,
};

function anyOf(schemas: readonly JsonObject[]): JsonObject {
  const [only = {}, ...others] = distinct(schemas);
  return others.length === 0 ? only : { anyOf: [only, ...others] };
}

function propertiesBy(schemas: readonly JsonObject[], join: (all: JsonObject[]) => JsonObject): JsonObject {
  const entries = schemas.flatMap(({ properties }) => Object.entries(objectOf(properties)));
  const byName = [...Map.groupBy(entries, ([name]) => name)];
  return Object.fromEntries(byName.map(([name, all]) => [name, join(all.map(([, one]) => objectOf(one)))]));
}

/** For a schema that holds only in some cases. */
function namesOnly(schema: JsonObject): JsonObject {
  return schema.properties === undefined ? {} : { properties: propertiesBy([schema], () => ({})) };
}

/** Where two of them differ on a keyword, the later one is kept. */
function allOf(schemas: readonly JsonObject[]): JsonObject {
  const overruled = schemas.filter((schema) => schema.anyOf).slice(0, -1);
  const properties = propertiesBy([...overruled.map(flattened).map(namesOnly), ...schemas], allOf);
  const required = distinct(schemas.flatMap(requiredBy));
  return Object.assign(
    {},
    ...schemas,
    Object.keys(properties).length > 0 && { properties },
    required.length > 0 && { required },
  );
}

/** Writes references out and merges `allOf`. What refers to itself, or to another document, allows anything. */
class Simplifier {
  #referencesLeft = REFERENCES_MAX;

  constructor(private readonly root: JsonObject) {}

  simplify(schema: Json | undefined, within: readonly Json[] = []): JsonObject {
    if (!isJsonObject(schema) || within.includes(schema) || within.length > DEPTH_MAX) return {};
    const inner = (part: Json | undefined): JsonObject => this.simplify(part, [...within, schema]);
    const parts = [this.#follow(schema.$ref), ...listOf(schema.allOf)].map(inner);
    const alternatives = [...listOf(schema.anyOf), ...listOf(schema.oneOf)].map(inner);
    const conditional = [schema.then, schema.else].map(inner).map(namesOnly);
    const merged = allOf([...conditional, ...parts, ownKeywords(schema, inner)]);
    const isArray = [merged.type].flat().includes("array");
    return {
      ...merged,
      ...(isArray && { items: merged.items ?? {} }),
      ...(alternatives.length > 0 && { anyOf: alternatives }),
    };
  }

  #follow(reference: Json | undefined): Json | undefined {
    if (typeof reference !== "string" || (this.#referencesLeft -= 1) < 0) return undefined;
    return resolveReference(this.root, reference);
  }
}

function ownKeywords(schema: JsonObject, inner: (part: Json) => JsonObject): JsonObject {
  const plain = Object.entries(schema).filter(
    ([key, value]) => Object.hasOwn(PLAIN_KEYWORDS, key) && PLAIN_KEYWORDS[key]?.(value),
  );
  const types = distinct([schema.type ?? []].flat());
  const [type, ...otherTypes] = types.every((one) => TYPES.includes(one)) ? types : [];
  const items = [schema.prefixItems, schema.items].flat().filter(isJsonObject);
  const { properties, additionalProperties: additional } = schema;
  const named = Object.entries(objectOf(properties)).map(([name, one]) => [name, inner(one)]);
  const required = requiredBy(schema);
  return {
    ...(type !== undefined && { type: otherTypes.length > 0 ? types : type }),
    ...Object.fromEntries(plain),
    ...(items.length > 0 && { items: anyOf(items.map(inner)) }),
    ...(named.length > 0 && { properties: Object.fromEntries(named) }),
    ...(required.length > 0 && { required }),
    ...(isJsonObject(additional) && { additionalProperties: inner(additional) }),
  };
}

/** One object with the arguments of all its alternatives, which requires only what each of them does. */
function flattened({ anyOf: alternatives, ...shared }: JsonObject): JsonObject {
  const forms = listOf(alternatives)
    .map(objectOf)
    .filter(({ type = "object" }) => [type].flat().includes("object"))
    .map(flattened);
  const needs = forms.map(requiredBy);
  const always = needs.flat().filter((name) => needs.every((names) => names.includes(name)));
  const merged = allOf([{ properties: propertiesBy(forms, anyOf), required: always }, shared]);
  if (needs.every((names) => names.every((name) => always.includes(name)))) return merged;
  const choice = `Give one of these sets of arguments: ${distinct(forms.map(formOf)).join(" or ")}.`;
  return { ...merged, description: [shared.description, choice].filter(Boolean).join(" ") };
}

/** As in `(kind="card", number)`. */
function formOf(schema: JsonObject): string {
  const names = requiredBy(schema).map((name) => {
    const property = objectOf(objectOf(schema.properties)[name]);
    const values = property.const === undefined ? listOf(property.enum) : [property.const];
    return values.length === 1 ? `${name}=${JSON.stringify(values[0])}` : name;
  });
  return `(${names.join(", ")})`;
}

function outlineOf(schema: Json): JsonObject {
  const { type } = objectOf(schema);
  if (typeof type !== "string") return {};
  return type === "array" ? { type, items: {} } : { type };
}

function objectSchemaOf(root: JsonObject, show: (property: Json) => Json): JsonObject {
  const required = requiredBy(root);
  const all = Object.entries({
    ...Object.fromEntries(required.map((name) => [name, {}])),
    ...objectOf(root.properties),
  });
  const shown = all.map(([name, property]) => [name, show(property)] as const);
  const odd = shown
    .filter(([name]) => !ARGUMENT_NAME.test(name))
    .map(
      ([name, property]) =>
        `Also ${required.includes(name) ? "needs" : "takes"} ${JSON.stringify(name)}: ${JSON.stringify(property)}.`,
    );
  const description = [root.description, ...odd].filter(Boolean).join(" ");
  const listed = required.filter((name) => ARGUMENT_NAME.test(name));
  const additionalProperties =
    odd.length > 0 || (root.additionalProperties && show(root.additionalProperties));
  return {
    type: "object",
    ...(description && { description }),
    properties: Object.fromEntries(shown.filter(([name]) => ARGUMENT_NAME.test(name))),
    ...(listed.length > 0 && { required: listed }),
    ...(additionalProperties && { additionalProperties }),
  };
}

/** A large schema is given as the types of its own properties. `discover` has the rest. */
export function parametersOf(inputSchema: JsonObject): JsonObject {
  const root = flattened(new Simplifier(inputSchema).simplify(inputSchema));
  const whole = objectSchemaOf(root, (property) => property);
  return JSON.stringify(whole).length <= SCHEMA_CHARS_MAX ? whole : objectSchemaOf(root, outlineOf);
}
