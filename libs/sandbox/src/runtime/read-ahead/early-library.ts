// The part of the standard library that hints may use. It calls only built-ins that were captured before the program
// started, and gives them only primitives and arrays of its own making.
import {
  apply,
  bare,
  each,
  getPrototypeOf,
  indexOf,
  isArray,
  isObject,
  stringify,
} from "../core/intrinsics.ts";
import { isPlainData, isProxy } from "../core/plain-data.ts";
import { parseReceived } from "../values/exact-integers.ts";
import {
  bailOut,
  concat,
  entries,
  get,
  list,
  lookUp,
  MAP_PROTOTYPE,
  object,
  primitive,
  push,
  requireUnchanged,
  SET_PROTOTYPE,
} from "./early-access.ts";

type Native = (...values: never[]) => unknown;
type Callback = (item: unknown, index: unknown) => unknown;

/** Bounds what padding and replacing can add to a text. */
const GROWTH_CHARS_MAX = 256;

function capture(owner: object, names: string): Record<string, Native | undefined> {
  const natives = bare<Record<string, Native | undefined>>({});
  for (const name of names.split(" ")) natives[name] = (owner as Record<string, Native>)[name];
  return natives;
}

const STRING_PROTOTYPE = String.prototype;
const { iterator: ITERATOR, split: SPLIT, replace: REPLACE } = Symbol;
const NativeSet = Set;
const ofText = capture(
  STRING_PROTOTYPE,
  "at charAt concat endsWith includes indexOf lastIndexOf localeCompare padEnd padStart replace replaceAll slice " +
    "split startsWith substr substring toLowerCase toString toUpperCase trim trimEnd trimStart",
);
const ofNumber = capture(Number.prototype, "toFixed toString");
const ofArray = capture(
  Array.prototype,
  "at concat entries every fill filter find findIndex findLast flat flatMap includes indexOf join keys map reduce " +
    "reverse slice some sort toReversed toSorted values",
);
const ofMap = capture(MAP_PROTOTYPE, "entries get has keys values");
const ofSet = capture(SET_PROTOTYPE, "add has keys values");
const ofPrimitives = capture(
  globalThis,
  "Boolean Number String parseFloat parseInt encodeURI encodeURIComponent",
);
for (const name of ["abs", "ceil", "floor", "max", "min", "pow", "round", "trunc"] as const)
  ofPrimitives[`Math.${name}`] = Math[name];

function mapped(items: readonly unknown[], callback: Callback): unknown[] {
  const results: unknown[] = [];
  each(items, (item, index) => push(results, callback(item, index)));
  return results;
}

const primitives = (values: readonly unknown[]): unknown[] => mapped(values, primitive);
const part = (index: number) => (pair: unknown) => (pair as unknown[])[index];

/** `callback` is the compiler's translation of the program's. A function among `values` is never called. */
export function method(receiver: unknown, name: string, values: unknown[], callback?: Callback): unknown {
  const natives = nativesOf(receiver);
  const native = natives[name];
  if (!native || get(receiver, name) !== native) bailOut();
  if (natives === ofArray) return arrayMethod(concat(receiver), name, values, callback);
  if (callback) bailOut();
  if (natives === ofText) checkTextArguments(name, values);
  if (name === "get" || name === "has" || !isObject(receiver))
    return apply(native, receiver, primitives(values));
  const items = list(receiver);
  return natives === ofSet || name === "entries" ? items : mapped(items, part(name === "keys" ? 0 : 1));
}

function nativesOf(receiver: unknown): Record<string, Native | undefined> {
  if (!isObject(receiver)) return typeof primitive(receiver) === "string" ? ofText : ofNumber;
  if (isProxy(receiver)) bailOut();
  return isArray(receiver) ? ofArray : getPrototypeOf(receiver) === MAP_PROTOTYPE ? ofMap : ofSet;
}

function checkTextArguments(name: string, values: readonly unknown[]): void {
  if (name === "padStart" || name === "padEnd") {
    if (!((primitive(get(values, 0)) as number) <= GROWTH_CHARS_MAX)) bailOut();
  }
  if (name !== "split" && name !== "replace" && name !== "replaceAll") return;
  // These first ask their argument whether it would rather do the work itself.
  if (typeof get(values, 0) !== "string" || lookUp(STRING_PROTOTYPE, name === "split" ? SPLIT : REPLACE))
    bailOut();
  const text = name === "split" ? "" : get(values, 1);
  if (typeof text !== "string" || text.length > GROWTH_CHARS_MAX || indexOf(text, "$") !== -1) bailOut();
}

/** `items` is a copy. Methods that would ask an array for its constructor are written out. */
function arrayMethod(
  items: unknown[],
  name: string,
  values: unknown[],
  callback: Callback | undefined,
): unknown {
  const native = (self: unknown[], given: unknown[]): unknown => apply(ofArray[name]!, self, given);
  switch (name) {
    case "map":
      return mapped(items, callback ?? bailOut());
    case "flatMap":
      return flattened(mapped(items, callback ?? bailOut()));
    case "flat":
      return values.length === 0 ? flattened(items) : bailOut();
    case "reduce": {
      let total = values.length === 1 ? values[0] : bailOut();
      each(items, (item) => (total = (callback ?? bailOut())(total, item)));
      return total;
    }
    case "concat":
      return concat(items, flattened(values));
    case "filter":
      return filtered(items, callback ?? bailOut());
    case "slice": {
      // The same slice of a text that has one character for each item tells where it starts and ends.
      const ruler = apply(ofText.padEnd!, "", [items.length]) as string;
      const bounds = primitives(values);
      const start = ruler.length - (apply(ofText.slice!, ruler, [get(bounds, 0)]) as string).length;
      const end = start + (apply(ofText.slice!, ruler, bounds) as string).length;
      return filtered(items, (_item, index) => (index as number) >= start && (index as number) < end);
    }
    case "find":
    case "findIndex":
    case "findLast":
    case "some":
    case "every":
      return native(items, [callback ?? bailOut()]);
    case "sort":
    case "toSorted":
      if (values.length > 0) bailOut();
      return callback
        ? native(items, [(a: unknown, b: unknown) => primitive(callback(a, b))])
        : native(primitives(items), []);
    case "entries":
      return mapped(items, (item, index) => [index, item]);
    case "keys":
      return mapped(items, (_item, index) => index);
    case "values":
      return items;
    default:
      return native(name === "join" ? primitives(items) : items, primitives(values));
  }
}

function filtered(items: readonly unknown[], keep: Callback): unknown[] {
  const kept: unknown[] = [];
  each(items, (item, index) => void (keep(item, index) && push(kept, item)));
  return kept;
}

function flattened(items: readonly unknown[]): unknown[] {
  return apply(
    concat,
    undefined,
    mapped(items, (item) => (isProxy(item) || isArray(item) ? item : [item])),
  );
}

function blanks(length: unknown): unknown[] {
  if (typeof length !== "number") bailOut();
  const items: unknown[] = [];
  while (items.length < length) push(items, undefined);
  return items;
}

/** `Array.from` also takes `{ length }`. */
function itemsFrom(source: unknown): unknown[] {
  return isObject(source) && !lookUp(source, ITERATOR) && entries(source).length === 1
    ? blanks(get(source, "length"))
    : concat(source);
}

export function callGlobal(name: string, values: unknown[], callback?: Callback): unknown {
  const first = get(values, 0);
  if (callback) return name === "Array.from" ? mapped(itemsFrom(first), callback) : bailOut();
  if (name === "Boolean") return !!first;
  if (ofPrimitives[name]) return apply(ofPrimitives[name], undefined, primitives(values));
  if (values.length !== 1) bailOut();
  switch (name) {
    case "Array.isArray":
      return isArray(first);
    case "Array":
      return blanks(first);
    case "Array.from":
      return itemsFrom(first);
    case "JSON.parse":
      return parseReceived(primitive(first));
    case "Object.fromEntries":
      return object(mapped(concat(first), (pair) => [get(pair, 0), get(pair, 1)]));
    case "Object.entries":
      return entries(first ?? bailOut());
    case "Object.keys":
    case "Object.values":
      return mapped(entries(first ?? bailOut()), part(name === "Object.keys" ? 0 : 1));
    case "JSON.stringify":
      return stringify(requireStable(first));
    case "Set": {
      const set = new NativeSet();
      each(concat(first), (item) => apply(ofSet.add!, set, [item]));
      return set;
    }
    default:
      return bailOut();
  }
}

/** Gives its argument back if that is plain data which will not change before the program uses it. */
export function requireStable(value: unknown): unknown {
  if (!isPlainData(value)) bailOut();
  const check = (inner: unknown): void => {
    if (!isObject(inner)) return;
    requireUnchanged(inner);
    each(entries(inner), (pair) => check(pair[1]));
  };
  check(value);
  return value;
}
