// A summary of the values that have been seen in one place. It is JSON, so that it can be stored and added to.
// Its keys may still be data: only `observedSchema` makes something of it that may be shown.
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { mayBeName } from "./keys.ts";
import { DEPTH_MAX, isOmitted, KEYS_MAX, sampleOf, wrappedTextOf } from "./sample.ts";
import { layoutOf } from "./text-layout.ts";

/** How many different objects must agree for their keys to count as recurring. */
export const DISTINCT_OBJECTS_MIN = 3;
const LAYOUTS_MAX = 12;
const NODES_MAX = 3000;

type Scalar = "string" | "number" | "boolean" | "null";

export interface Field {
  readonly key: string;
  /** How many objects had it. */
  readonly count: number;
  readonly shape: Shape;
}

export interface ObjectShape {
  readonly count: number;
  /** Hashes of the first few objects that differed. The same result, fetched again, is no new evidence. */
  readonly hashes: readonly number[];
  readonly fields: readonly Field[];
  /** The values under keys that are certainly data, or are too many. */
  readonly rest?: Shape | undefined;
}

interface Layout {
  readonly text: string;
  readonly count: number;
}

/** An empty one knows nothing. */
export interface Shape {
  readonly scalars?: readonly Scalar[] | undefined;
  readonly items?: Shape | undefined;
  readonly object?: ObjectShape | undefined;
  /** Of whole results that were text, or that only wrapped one. */
  readonly layouts?: readonly Layout[] | undefined;
}

function either<Part>(
  a: Part | undefined,
  b: Part | undefined,
  join: (a: Part, b: Part) => Part,
): Part | undefined {
  return a === undefined || b === undefined ? (a ?? b) : join(a, b);
}

const distinct = <Item>(a: readonly Item[], b: readonly Item[]): Item[] => [...new Set([...a, ...b])];

function mergeObjects(a: ObjectShape, b: ObjectShape): ObjectShape {
  const fields = new Map(a.fields.map((field) => [field.key, field]));
  let rest = either(a.rest, b.rest, merge);
  for (const field of b.fields) {
    const { key, count, shape } = field;
    const known = fields.get(key);
    if (known) fields.set(key, { key, count: known.count + count, shape: merge(known.shape, shape) });
    else if (fields.size < KEYS_MAX) fields.set(key, field);
    else rest = merge(rest ?? {}, shape);
  }
  const hashes = distinct(a.hashes, b.hashes).slice(0, DISTINCT_OBJECTS_MIN);
  return { count: a.count + b.count, hashes, fields: [...fields.values()], rest };
}

/** The commonest first, and among equals the latest, so that a new layout can displace a rare one. */
function mergeLayouts(a: readonly Layout[], b: readonly Layout[]): Layout[] {
  return [...Map.groupBy([...b, ...a], ({ text }) => text)]
    .map(([text, same]) => ({ text, count: same.reduce((sum, { count }) => sum + count, 0) }))
    .sort((one, other) => other.count - one.count)
    .slice(0, LAYOUTS_MAX);
}

function merge(a: Shape, b: Shape): Shape {
  return {
    scalars: either(a.scalars, b.scalars, distinct),
    items: either(a.items, b.items, merge),
    object: either(a.object, b.object, mergeObjects),
    layouts: either(a.layouts, b.layouts, mergeLayouts),
  };
}

export function mergeAll(shapes: readonly Shape[]): Shape {
  return shapes.reduce(merge, {});
}

function hashOf(object: JsonObject): number {
  const text = JSON.stringify(object);
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) | 0;
  return hash;
}

function shapeOfObject(object: JsonObject): ObjectShape {
  const all = Object.entries(object).map(([key, value]) => ({ key, count: 1, shape: shapeOf(value) }));
  const { fields = [], data } = Object.groupBy(all, ({ key }) => (mayBeName(key) ? "fields" : "data"));
  return {
    count: 1,
    hashes: [hashOf(object)],
    fields,
    rest: data && mergeAll(data.map(({ shape }) => shape)),
  };
}

function shapeOf(value: Json): Shape {
  if (Array.isArray(value)) return { items: mergeAll(value.map(shapeOf)) };
  if (isJsonObject(value)) return isOmitted(value) ? {} : { object: shapeOfObject(value) };
  if (value === null) return { scalars: ["null"] };
  // What remains of objects is an exact integer, which is a number to whoever reads the type.
  return { scalars: [typeof value === "object" ? "number" : (typeof value as Scalar)] };
}

const shapeOfText = (text: string): Shape => ({
  scalars: ["string"],
  layouts: [{ text: layoutOf(text), count: 1 }],
});

function shapeOfResult(sample: Json): Shape {
  if (typeof sample === "string") return shapeOfText(sample);
  const shape = shapeOf(sample);
  const wrapped = wrappedTextOf(sample);
  if (!wrapped || !shape.object) return shape;
  const fields = shape.object.fields.map((field) => ({ ...field, shape: shapeOfText(wrapped.text) }));
  return { object: { ...shape.object, fields } };
}

function sizeOf({ items, object }: Shape): number {
  const inner = [items, object?.rest, ...(object?.fields ?? []).map(({ shape }) => shape)];
  return inner.reduce((sum, shape) => sum + (shape ? sizeOf(shape) : 0), 1);
}

function toDepth(shape: Shape, depth: number): Shape {
  if (depth < 0) return {};
  const { items, object } = shape;
  const cut = (inner: Shape): Shape => toDepth(inner, depth - 1);
  return {
    ...shape,
    items: items && cut(items),
    object: object && {
      ...object,
      fields: object.fields.map((field) => ({ ...field, shape: cut(field.shape) })),
      rest: object.rest && cut(object.rest),
    },
  };
}

/** The shape of a tool's results with one more among them. One that grows too large loses its deepest levels. */
export function addResult(shape: Shape, result: Json): Shape {
  const sample = sampleOf(result);
  let merged = merge(shape, shapeOfResult(sample));
  for (let depth = DEPTH_MAX - 1; sizeOf(merged) > NODES_MAX; depth--) merged = toDepth(merged, depth);
  return merged;
}
