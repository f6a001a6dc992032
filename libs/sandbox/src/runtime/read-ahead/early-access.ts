// Reads the program's values ahead of it. Nothing here runs its code: in any doubt, `bailOut` ends the attempt.
import {
  apply,
  bare,
  defineVisible,
  dictionary,
  each,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  hasOwn,
  isArray,
  isObject,
  ownKeys,
  SafeWeakMap,
  toText,
} from "../core/intrinsics.ts";
import { isProxy } from "../core/plain-data.ts";

/** Property reads, roughly, that one attempt may spend. */
const FUEL = 200_000;
const CHARS_PER_FUEL = 16;

const BAILOUT = bare({});
const ITERATOR = Symbol.iterator;
const STRING_PROTOTYPE = String.prototype;
const NUMBER_PROTOTYPE = Number.prototype;
export const SET_PROTOTYPE = Set.prototype;
export const MAP_PROTOTYPE = Map.prototype;
const arrayIterator = Array.prototype[Symbol.iterator];
const textIterator = STRING_PROTOTYPE[Symbol.iterator];
const nextCharacter = ""[Symbol.iterator]().next;
const setForEach = SET_PROTOTYPE.forEach;
const mapForEach = MAP_PROTOTYPE.forEach;

/** For each object that the program is about to change: which of its keys, or `true` for any. */
export type Changes = SafeWeakMap<true | Record<string, true | undefined>>;

const attempt = { fuel: 0, changes: undefined as Changes | undefined };

export function bailOut(): never {
  throw BAILOUT;
}

/** Gives whether `work` got to its end. */
export function tryEarly(changes: Changes, work: () => void): boolean {
  attempt.fuel = FUEL;
  attempt.changes = changes;
  try {
    work();
    return true;
  } catch {
    return false;
  }
}

function spend(fuel: number): void {
  if ((attempt.fuel -= fuel) < 0) bailOut();
}

export function push<Item>(items: Item[], item: Item): void {
  spend(1);
  defineVisible(items, items.length, item);
}

export function primitive(value: unknown): string | number | boolean | null | undefined {
  if (isObject(value) || typeof value === "symbol" || typeof value === "bigint") bailOut();
  if (typeof value === "string") spend(value.length / CHARS_PER_FUEL);
  return value as string;
}

/** With no key, every property must be as it will be when the program gets there. */
export function requireUnchanged(object: object, key?: PropertyKey): void {
  const changed = attempt.changes!.get(object);
  if (changed === undefined) return;
  if (changed === true || key === undefined || changed[key as string]) bailOut();
}

export function lookUp(start: object, key: PropertyKey): unknown {
  for (let owner: object | null = start; owner !== null; owner = getPrototypeOf(owner)) {
    spend(1);
    if (isProxy(owner)) bailOut();
    requireUnchanged(owner, key);
    const property = getOwnPropertyDescriptor(owner, key);
    if (property) return hasOwn(property, "value") ? property.value : bailOut();
  }
  return undefined;
}

export function get(value: unknown, key: unknown, isOptional = false): unknown {
  const name = toText(primitive(key));
  if (value === null || value === undefined) return isOptional ? undefined : bailOut();
  if (typeof value === "object") return lookUp(value, name);
  if (typeof value === "number") return lookUp(NUMBER_PROTOTYPE, name);
  if (typeof value !== "string") bailOut();
  return hasOwn(value as never, name) ? value[name as never] : lookUp(STRING_PROTOTYPE, name);
}

/** An array is given as it is, so that a coming change to it is still noticed. Read it with `get`. */
export function list(value: unknown): unknown[] {
  if (typeof value === "string") return charactersOf(value);
  if (typeof value !== "object" || value === null || isProxy(value)) bailOut();
  if (isArray(value)) return lookUp(value, ITERATOR) === arrayIterator ? value : bailOut();
  const prototype = getPrototypeOf(value);
  if ((prototype !== SET_PROTOTYPE && prototype !== MAP_PROTOTYPE) || ownKeys(value).length > 0) bailOut();
  requireUnchanged(value);
  const items: unknown[] = [];
  if (prototype === SET_PROTOTYPE) apply(setForEach, value, [(item: unknown) => push(items, item)]);
  else apply(mapForEach, value, [(item: unknown, key: unknown) => push(items, [key, item])]);
  return items;
}

function charactersOf(text: string): string[] {
  const characters: string[] = [];
  const iterator = apply(textIterator, text, []);
  for (let step = apply(nextCharacter, iterator, []); !step.done; step = apply(nextCharacter, iterator, [])) {
    push(characters, step.value);
  }
  return characters;
}

export function concat(...lists: unknown[]): unknown[] {
  const all: unknown[] = [];
  each(lists, (value) => {
    const items = list(value);
    for (let index = 0; index < items.length; index++) push(all, get(items, index));
  });
  return all;
}

export function entries(value: unknown): [string, unknown][] {
  const pairs: [string, unknown][] = [];
  if (value === null || value === undefined || typeof value === "boolean") return pairs;
  if (typeof value !== "object" || isProxy(value)) bailOut();
  requireUnchanged(value);
  each(ownKeys(value), (key) => {
    if (!getOwnPropertyDescriptor(value, key)!.enumerable) return;
    push(pairs, [typeof key === "string" ? key : bailOut(), lookUp(value, key)]);
  });
  return pairs;
}

export function object(...lists: unknown[]): object {
  const made = bare({});
  each(lists as [unknown, unknown][][], (pairs) => {
    each(pairs, (pair) => defineVisible(made, toText(primitive(pair[0])), pair[1]));
  });
  return made;
}

export function change(target: unknown, key: string | undefined, isDeep: boolean): void {
  if (!isObject(target)) return;
  const changes = attempt.changes!;
  const known = changes.get(target);
  if (known === true) return;
  // Setting an array's length drops items.
  if (key !== undefined && !isDeep && (key !== "length" || !isArray(target))) {
    const keys = known ?? dictionary<true>();
    keys[key] = true;
    return changes.set(target, keys);
  }
  changes.set(target, true);
  if (!isDeep || isProxy(target)) return;
  each(ownKeys(target), (name) => {
    spend(1);
    const property = getOwnPropertyDescriptor(target, name)!;
    if (hasOwn(property, "value")) change(property.value, undefined, true);
  });
}
