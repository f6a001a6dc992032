// Writes a value that leaves the program. It is `JSON.stringify`, except where that would lose what an object holds.
import { isName } from "../../wire/json-text.ts";
import {
  apply,
  bare,
  defineVisible,
  each,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  hasOwn,
  isArray,
  isObject,
  NativeTypeError,
  rawJSON,
  SafeWeakMap,
  slice,
  stringify,
  toText,
} from "../core/intrinsics.ts";

/** An object that is being written, and how it was reached. */
interface PathEntry {
  readonly holder: PathEntry | undefined;
  readonly key: string;
  readonly object: unknown;
}

type Refuse = (problem: string) => never;

const OBJECT_PROTOTYPE = Object.prototype;
const { isPrototypeOf, toString: objectToText } = OBJECT_PROTOTYPE;
const { keys } = Object;
const { isView } = ArrayBuffer;
const { prototype: MAP } = Map;
const { prototype: SET } = Set;
const { prototype: PROMISE } = Promise;
const { prototype: ERROR } = Error;
const { prototype: REG_EXP } = RegExp;
const ITERATOR = Iterator.prototype;
const { forEach: mapForEach } = MAP;
const { forEach: setForEach } = SET;
const mapSize = getOwnPropertyDescriptor(MAP, "size")!.get!;
const setSize = getOwnPropertyDescriptor(SET, "size")!.get!;
const { valueOf: unboxBigInt } = BigInt.prototype;

const inherits = (value: object, prototype: object): boolean => apply(isPrototypeOf, prototype, [value]);

/** A proxy of a Map inherits from it, but has no entries of its own. */
function hasEntries(value: object, size: () => unknown): boolean {
  try {
    return apply(size, value, []) !== undefined;
  } catch {
    return false;
  }
}

function objectOfMap(map: object, refuse: Refuse): object {
  const made = bare({});
  const add = (value: unknown, key: unknown): void => {
    if (isObject(key) || typeof key === "symbol") {
      const kind = isObject(key) ? "an object" : "a symbol";
      refuse(`is a Map with ${kind} as a key. Use text keys, or write [...map] for its entries.`);
    }
    const name = toText(key);
    if (hasOwn(made, name)) {
      refuse(
        `is a Map with two keys that are both written ${stringify(name)}. Write [...map] for its entries.`,
      );
    }
    defineVisible(made, name, value);
  };
  apply(mapForEach, map, [add]);
  return made;
}

function arrayOfSet(set: object): unknown[] {
  const items: unknown[] = [];
  apply(setForEach, set, [(item: unknown) => defineVisible(items, items.length, item)]);
  return items;
}

function objectOfError(error: Error): object {
  const made = bare({ name: error.name, message: error.message });
  each(keys(error), (key) => defineVisible(made, key, error[key as never]));
  return made;
}

/** What stands for an object that is neither plain nor an array. */
function standInFor(value: object, refuse: Refuse): unknown {
  if (inherits(value, PROMISE)) refuse("is a promise. Use await, or await Promise.all(...) for several.");
  if (inherits(value, MAP) && hasEntries(value, mapSize)) return objectOfMap(value, refuse);
  if (inherits(value, SET) && hasEntries(value, setSize)) return arrayOfSet(value);
  if (inherits(value, ERROR)) return objectOfError(value as Error);
  const kind = slice(apply(objectToText, value, []), "[object ".length, -1);
  if (inherits(value, REG_EXP) || kind === "URLSearchParams") return toText(value);
  if (inherits(value, ITERATOR)) refuse("is an iterator. Spread it into an array: [...items].");
  if (kind === "AsyncGenerator") refuse("is an async generator. Use await Array.fromAsync(...).");
  if (kind === "BigInt") return rawJSON(toText(apply(unboxBigInt, value, [])));
  const isWritten = kind === "Object" || kind === "Number" || kind === "String" || kind === "Boolean";
  if (isWritten || (isView(value) && kind !== "DataView") || keys(value).length > 0) return value;
  return refuse(`is of the type ${kind}, which has no JSON. Turn it into text or plain data.`);
}

function pathOf({ holder, key }: PathEntry, root: string): string {
  if (!holder) return root;
  const step = isArray(holder.object) ? `[${key}]` : isName(key) ? `.${key}` : `[${stringify(key)}]`;
  return pathOf(holder, root) + step;
}

/** `root` is what an error calls the whole value. */
export function outgoingJson(whole: unknown, root: string): string | undefined {
  let open: PathEntry | undefined;
  // One stand-in for each object, so that V8 still finds a cycle.
  let standIns: SafeWeakMap<unknown> | undefined;
  return stringify(whole, function (this: unknown, key: string, value: unknown): unknown {
    if (typeof value === "bigint") return rawJSON(toText(value));
    if (typeof value !== "object" || value === null) return value;
    while (open && open.object !== this) open = open.holder;
    const holder = open;
    const prototype = isArray(value) ? null : getPrototypeOf(value);
    let object: unknown = value;
    if (prototype !== null && prototype !== OBJECT_PROTOTYPE) {
      const refuse: Refuse = (problem) => {
        throw new NativeTypeError(`${pathOf({ holder, key, object }, root)} ${problem}`);
      };
      standIns ??= new SafeWeakMap();
      object = standIns.get(value) ?? standInFor(value, refuse);
      if (object !== value) standIns.set(value, object);
    }
    open = { holder, key, object };
    return object;
  });
}
