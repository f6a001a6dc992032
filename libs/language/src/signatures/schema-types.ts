// JSON Schema to TypeScript. Whatever cannot be said, or is left out to save room, becomes a wider type.
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { resolveReference, type TypeNames } from "./references.ts";
import { comment, literal, propertyKey } from "./syntax.ts";
import { enclosed, intersection, NEVER, plain, type TypeText, union, UNKNOWN } from "./type-text.ts";

/** Bounds the recursion through unions and references, which `Detail.depth` does not count. */
const STEPS_MAX = 100;
const NOTED_KEYWORDS = ["default", "format", "minimum", "maximum"];
const NOTE_CHARS_MAX = 60;
const ANY_OBJECT = plain("Record<string, unknown>");

export interface Detail {
  /** How many levels of objects and arrays are spelled out. */
  readonly depth: number;
  readonly commentChars: number;
  readonly enumValues: number;
}

interface Nesting {
  readonly depth: number;
  readonly steps: number;
  /** Inside an object or array, where a named type may refer to itself. */
  readonly guarded: boolean;
}

interface NamedType {
  readonly name: string;
  readonly schema: Json;
  readonly depth: number;
  type?: TypeText | "underway";
}

const listOf = (value: Json | undefined): readonly Json[] => (Array.isArray(value) ? (value as Json[]) : []);
const inside = ({ depth, steps }: Nesting): Nesting => ({
  depth: depth + 1,
  steps: steps + 1,
  guarded: true,
});
const isScalar = (value: Json): boolean => value === null || typeof value !== "object";

function kindsOf(schema: JsonObject): readonly Json[] {
  if (typeof schema.type === "string") return [schema.type];
  if (listOf(schema.type).length > 0) return listOf(schema.type);
  if (schema.properties !== undefined || isJsonObject(schema.additionalProperties)) return ["object"];
  return schema.items === undefined && schema.prefixItems === undefined ? [] : ["array"];
}

function propertyComment(schema: Json | undefined, charsMax: number): string {
  if (!isJsonObject(schema) || charsMax === 0) return "";
  const description = typeof schema.description === "string" ? schema.description : "";
  const notes = NOTED_KEYWORDS.flatMap((keyword) => {
    const value = schema[keyword] ?? null;
    // Generators put the bounds of a safe integer on every integer.
    const isNoise = value === null || Math.abs(value as number) === Number.MAX_SAFE_INTEGER;
    return isNoise || !isScalar(value) ? [] : [`${keyword} ${literal(value).slice(0, NOTE_CHARS_MAX)}`];
  });
  const text = comment(notes.length > 0 ? `${description} (${notes.join(", ")})` : description, charsMax);
  return text && `${text} `;
}

class Translation {
  readonly #root: Json;
  readonly #hint: string;
  readonly #names: TypeNames;
  readonly #detail: Detail;
  readonly #named = new Map<Json, NamedType>();

  constructor(root: Json, hint: string, names: TypeNames, detail: Detail) {
    this.#root = root;
    this.#hint = hint;
    this.#names = names;
    this.#detail = detail;
  }

  run(): SchemaType {
    const { text } = this.#type(this.#root, { depth: 0, steps: 0, guarded: false });
    const definitions: string[] = [];
    // The map grows while it is walked, as definitions refer to further ones.
    for (const named of this.#named.values()) {
      definitions.push(`type ${named.name} = ${this.#define(named, 0).text};`);
    }
    return { text: this.#named.get(this.#root)?.name ?? text, definitions };
  }

  #type(schema: Json | undefined, nesting: Nesting): TypeText {
    if (schema === false) return NEVER;
    if (!isJsonObject(schema) || nesting.steps > STEPS_MAX) return UNKNOWN;
    const next = { ...nesting, steps: nesting.steps + 1 };
    const each = (list: Json | undefined): TypeText[] => listOf(list).map((one) => this.#type(one, next));
    const anyOf = (list: Json | undefined): TypeText =>
      listOf(list).length > 0 ? union(each(list)) : UNKNOWN;
    const own = this.#ownType(schema, nesting);
    const others = intersection([
      typeof schema.$ref === "string" ? this.#reference(schema.$ref, next) : UNKNOWN,
      ...each(schema.allOf),
      anyOf(schema.anyOf),
      anyOf(schema.oneOf),
    ]);
    const type = own === ANY_OBJECT && others !== UNKNOWN ? others : intersection([own, others]);
    return schema.nullable === true ? union([type, plain("null")]) : type;
  }

  #ownType(schema: JsonObject, nesting: Nesting): TypeText {
    const values = schema.const === undefined ? listOf(schema.enum) : [schema.const];
    if (values.length > 0 && values.length <= this.#detail.enumValues && values.every(isScalar)) {
      return union(values.map((value) => plain(literal(value))));
    }
    const kinds = [...new Set(kindsOf(schema))];
    return kinds.length === 0 ? UNKNOWN : union(kinds.map((kind) => this.#ofKind(kind, schema, nesting)));
  }

  #ofKind(kind: Json, schema: JsonObject, nesting: Nesting): TypeText {
    const isTooDeep = nesting.depth >= this.#detail.depth;
    switch (kind) {
      case "string":
      case "number":
      case "boolean":
      case "null":
        return plain(kind);
      case "integer":
        return plain("number");
      case "array":
        return isTooDeep ? plain("unknown[]") : this.#array(schema, inside(nesting));
      case "object":
        return isTooDeep ? ANY_OBJECT : this.#object(schema, inside(nesting));
      default:
        return UNKNOWN;
    }
  }

  #array(schema: JsonObject, nesting: Nesting): TypeText {
    const isOldTuple = Array.isArray(schema.items);
    const leading = listOf(isOldTuple ? schema.items : schema.prefixItems);
    const rest = this.#type(isOldTuple ? schema.additionalItems : schema.items, nesting);
    if (leading.length === 0) return plain(`${enclosed(rest)}[]`);
    const required = typeof schema.minItems === "number" ? schema.minItems : 0;
    const items = leading.map((item, index) => {
      const type = this.#type(item, nesting);
      return index < required ? type.text : `${enclosed(type)}?`;
    });
    const isClosed = rest === NEVER || schema.maxItems === leading.length;
    return plain(`[${[...items, ...(isClosed ? [] : [`...${enclosed(rest)}[]`])].join(", ")}]`);
  }

  #object(schema: JsonObject, nesting: Nesting): TypeText {
    const properties = new Map(Object.entries(isJsonObject(schema.properties) ? schema.properties : {}));
    const required = new Set(listOf(schema.required).filter((name) => typeof name === "string"));
    const members = [...new Set([...properties.keys(), ...required])].map((name) => {
      const property = properties.get(name);
      const key = `${propertyKey(name)}${required.has(name) ? "" : "?"}`;
      return `${propertyComment(property, this.#detail.commentChars)}${key}: ${this.#type(property, nesting).text}`;
    });
    const extras = [
      ...Object.values(isJsonObject(schema.patternProperties) ? schema.patternProperties : {}),
      ...(schema.additionalProperties ? [schema.additionalProperties] : []),
    ];
    if (extras.length === 0 && members.length === 0) {
      return schema.properties === undefined && schema.additionalProperties !== false
        ? ANY_OBJECT
        : plain("{}");
    }
    if (extras.length > 0) {
      // An index signature must cover the named properties too, and the keys that no pattern matches.
      const isExact = members.length === 0 && schema.additionalProperties !== undefined;
      const extra = isExact ? union(extras.map((one) => this.#type(one, nesting))) : UNKNOWN;
      members.push(`[key: string]: ${extra.text}`);
    }
    return plain(`{ ${members.join("; ")} }`);
  }

  #reference(reference: string, nesting: Nesting): TypeText {
    const schema = resolveReference(this.#root, reference);
    if (!isJsonObject(schema)) return this.#type(schema, nesting);
    let named = this.#named.get(schema);
    if (!named) {
      const hint = schema === this.#root ? this.#hint : reference.slice(reference.lastIndexOf("/") + 1);
      named = { name: this.#names.claim(hint), schema, depth: schema === this.#root ? 0 : nesting.depth };
      this.#named.set(schema, named);
    }
    if (nesting.guarded) {
      const alternatives = listOf(schema.anyOf ?? schema.oneOf ?? schema.enum);
      return plain(named.name, Math.max(1, alternatives.length));
    }
    // `type A = A | B` says nothing, and TypeScript refuses it.
    if (named.type === "underway") return UNKNOWN;
    return plain(named.name, this.#define(named, nesting.steps).width);
  }

  #define(named: NamedType, steps: number): TypeText {
    if (typeof named.type === "object") return named.type;
    named.type = "underway";
    named.type = this.#type(named.schema, { depth: named.depth, steps, guarded: false });
    return named.type;
  }
}

interface SchemaType {
  readonly text: string;
  /** The `type X = ...;` statements that `text` refers to. */
  readonly definitions: readonly string[];
}

/** `hint` names the whole schema's type if the schema refers to itself. */
export function typeOfSchema(schema: Json, hint: string, names: TypeNames, detail: Detail): SchemaType {
  return new Translation(schema, hint, names, detail).run();
}
