// What a change to a JSON Schema takes away from those who relied on it.
import { isDeepStrictEqual } from "node:util";

export interface Schema {
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly required?: readonly string[];
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly prefixItems?: readonly Schema[];
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
  readonly allOf?: readonly Schema[];
  readonly $ref?: string;
  readonly $defs?: Readonly<Record<string, Schema>>;
  readonly [keyword: string]: unknown;
}

/** Users write an input, which must go on being accepted. They read an output, which must go on holding what it did. */
export type Direction = "input" | "output";

const LOWER_BOUNDS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
const RULES = ["pattern", "format", "multipleOf", "propertyNames", "not"];
const ANYTHING: Schema = {};

const show = (value: unknown): string => JSON.stringify(value) ?? "none";

function resolve(reference: string, root: Schema): Schema {
  const target = reference === "#" ? root : root.$defs?.[reference.replace("#/$defs/", "")];
  if (!target) throw new Error(`The reference ${reference} leads nowhere.`);
  return target;
}

function merge(one: Schema, other: Schema): Schema {
  const properties = { ...one.properties, ...other.properties };
  return { ...one, ...other, properties, required: [...(one.required ?? []), ...(other.required ?? [])] };
}

/** The cases of a schema, each with one type and at most one value, so that the way a union is spelt does not matter. */
function casesOf(schema: Schema, root: Schema): Schema[] {
  const { $ref, anyOf, oneOf, allOf, enum: values, ...rest } = schema;
  const each = (parts: readonly Schema[]) => parts.flatMap((part) => casesOf({ ...rest, ...part }, root));
  if ($ref !== undefined) return each([resolve($ref, root)]);
  if (anyOf ?? oneOf) return each(anyOf ?? oneOf ?? []);
  if (allOf) {
    const intersect = (cases: Schema[], part: Schema) =>
      cases.flatMap((one) => casesOf(part, root).map((other) => merge(one, other)));
    return allOf.reduce(intersect, [rest]);
  }
  if (values) return each(values.map((value) => ({ const: value })));
  if (Array.isArray(rest.type)) return each(rest.type.map((type: string) => ({ type })));
  return isDeepStrictEqual(rest["not"], ANYTHING) ? [] : [rest];
}

function covers(wide: Schema, narrow: Schema): boolean {
  return (
    wide.type === undefined ||
    wide.type === narrow.type ||
    (wide.type === "number" && narrow.type === "integer")
  );
}

function describe(one: Schema): string {
  const tag = Object.entries(one.properties ?? {}).find(([, property]) => "const" in property);
  if (tag) return `${tag[0]} ${show(tag[1]["const"])}`;
  return "const" in one ? show(one["const"]) : String(one.type ?? "any value");
}

/** Whether two cases stand for the same thing: by type, by value, and for the members of a union by their tags. */
function correspond(before: Schema, after: Schema, direction: Direction): boolean {
  if (!covers(after, before) && !(direction === "output" && covers(before, after))) return false;
  if ("const" in after && "const" in before) return after["const"] === before["const"];
  if ("const" in after) return direction === "output";
  return Object.entries(before.properties ?? {}).every(([name, property]) => {
    const counterpart = after.properties?.[name] ?? ANYTHING;
    return !("const" in property && "const" in counterpart) || property["const"] === counterpart["const"];
  });
}

function tightenings(before: Schema, after: Schema): string[] {
  const bound = (schema: Schema, keyword: string, none: number) => Number(schema[keyword] ?? none);
  const differs = (keyword: string) => !isDeepStrictEqual(before[keyword], after[keyword]);
  return [
    ...LOWER_BOUNDS.filter((keyword) => bound(after, keyword, -Infinity) > bound(before, keyword, -Infinity)),
    ...UPPER_BOUNDS.filter((keyword) => bound(after, keyword, Infinity) < bound(before, keyword, Infinity)),
    ...RULES.filter((keyword) => keyword in after && differs(keyword)),
    // A default that is an object or a list may grow.
    ...("default" in before && typeof before["default"] !== "object" && differs("default")
      ? ["default"]
      : []),
  ].map((keyword) => `${keyword} was ${show(before[keyword])} and is ${show(after[keyword])}`);
}

class Comparison {
  readonly #roots: readonly [before: Schema, after: Schema];
  readonly #direction: Direction;
  /** The pairs that are being compared further up, which a recursive schema comes back to. */
  readonly #open: (readonly [Schema, Schema])[] = [];

  constructor(before: Schema, after: Schema, direction: Direction) {
    this.#roots = [before, after];
    this.#direction = direction;
  }

  breaks(before: Schema, after: Schema, path: string): string[] {
    if (this.#open.some(([one, other]) => one === before && other === after)) return [];
    this.#open.push([before, after]);
    const [had, has] = [casesOf(before, this.#roots[0]), casesOf(after, this.#roots[1])];
    const lost = had.flatMap((old) => {
      const candidates = has.filter((next) => correspond(old, next, this.#direction));
      const attempts = candidates.map((next) => this.#caseBreaks(old, next, path));
      return attempts.sort((a, b) => a.length - b.length)[0] ?? [`${path}: ${describe(old)} is gone`];
    });
    // A reader must expect a new value or a new member of a union, but not a new type.
    const strange =
      this.#direction === "output" ? has.filter((next) => !had.some((old) => covers(old, next))) : [];
    this.#open.pop();
    return [...new Set([...lost, ...strange.map((next) => `${path}: may now be ${describe(next)}`)])];
  }

  #caseBreaks(before: Schema, after: Schema, path: string): string[] {
    const own = this.#direction === "input" ? tightenings(before, after) : [];
    const positions = (before.prefixItems ?? []).flatMap((item, at) =>
      this.breaks(item, after.prefixItems?.[at] ?? after.items ?? ANYTHING, `${path}[${at}]`),
    );
    const items =
      (before.items ?? after.items)
        ? this.breaks(before.items ?? ANYTHING, after.items ?? ANYTHING, `${path}[]`)
        : [];
    return [
      ...own.map((text) => `${path}: ${text}`),
      ...positions,
      ...items,
      ...this.#objectBreaks(before, after, path),
    ];
  }

  #objectBreaks(before: Schema, after: Schema, path: string): string[] {
    const isInput = this.#direction === "input";
    // An input that takes anything at all still takes what it did.
    if (isInput && after.type === undefined) return [];
    const properties = Object.entries(before.properties ?? {}).flatMap(([name, old]) => {
      const next = after.properties?.[name];
      return next ? this.breaks(old, next, `${path}.${name}`) : [`${path}.${name}: is gone`];
    });
    const [more, fewer] = isInput ? [after, before] : [before, after];
    const required = (more.required ?? [])
      .filter((name) => !fewer.required?.includes(name) && (isInput || after.properties?.[name]))
      .map((name) => `${path}.${name}: ${isInput ? "is now required" : "may now be missing"}`);
    return [...properties, ...required, ...this.#otherPropertyBreaks(before, after, path)];
  }

  #otherPropertyBreaks(before: Schema, after: Schema, path: string): string[] {
    const [old = true, next = true] = [before.additionalProperties, after.additionalProperties];
    if (old === false || old === next) return [];
    if (next === false) return this.#direction === "input" || old !== true ? [`${path}.*: is gone`] : [];
    return this.breaks(old === true ? ANYTHING : old, next === true ? ANYTHING : next, `${path}.*`);
  }
}

/** One line for each breaking change, starting with its place under `name`. An addition gives none. */
export function schemaBreaks(name: string, before: Schema, after: Schema, direction: Direction): string[] {
  return new Comparison(before, after, direction).breaks(before, after, name);
}
