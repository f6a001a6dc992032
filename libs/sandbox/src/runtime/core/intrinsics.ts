// The program shares its context with this runtime and may patch anything in it. So the runtime uses only what
// is captured here before the program starts, and syntax that looks nothing up: no `for...of`, no array spread or
// destructuring, no method call on a built-in, and no prototype on an object that has optional keys.

type Uncurried<Self, Method> = Method extends (...args: infer Args) => infer Result
  ? (self: Self, ...args: Args) => Result
  : never;

const { call } = Function.prototype;

function uncurry<Method extends (...args: never[]) => unknown>(method: Method): Uncurried<unknown, Method> {
  return call.bind(method) as never;
}

export const global = globalThis;
export const {
  Error: NativeError,
  TypeError: NativeTypeError,
  Promise: NativePromise,
  Proxy: NativeProxy,
  Uint32Array: NativeUint32Array,
  Number: toNumber,
  String: toText,
  // Called by another name, it sees only globals.
  eval: evaluateGlobally,
} = globalThis;

export const { parse, rawJSON, stringify } = JSON;
export const { apply, construct, defineProperty, deleteProperty, getPrototypeOf, ownKeys } = Reflect;
export const { getOwnPropertyDescriptor, hasOwn, is: isSame, setPrototypeOf } = Object;
export const { isArray } = Array;
export const { floor, imul, min } = Math;
export const { captureStackTrace } = Error;

export const indexOf = uncurry(String.prototype.indexOf);
export const slice = uncurry(String.prototype.slice);
export const errorToText = uncurry(Error.prototype.toString);
const weakMapGet = uncurry(WeakMap.prototype.get);
const weakMapSet = uncurry(WeakMap.prototype.set);

export function isObject(value: unknown): value is object {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

/** Takes away an object's prototype, so that a key it lacks is really missing. */
export function bare<Shape extends object>(object: Shape): Shape {
  return setPrototypeOf(object, null) as Shape;
}

export function dictionary<Value>(): Record<string, Value | undefined> {
  return bare({});
}

export function append<Item>(items: Item[], item: Item): void {
  items[items.length] = item;
}

export function each<Item>(items: readonly Item[], visit: (item: Item, index: number) => void): void {
  for (let index = 0; index < items.length; index++) visit(items[index] as Item, index);
}

/** Defines a property as the built-in ones are: writable, configurable and not enumerable. */
export function defineHidden(owner: object, key: PropertyKey, value: unknown): void {
  defineProperty(owner, key, bare({ value, writable: true, configurable: true, enumerable: false }));
}

/** Defines a property as an assignment would, without running a setter. */
export function defineVisible(owner: object, key: PropertyKey, value: unknown): void {
  defineProperty(owner, key, bare({ value, writable: true, configurable: true, enumerable: true }));
}

/** Facts about the program's objects, which it cannot see. */
export class SafeWeakMap<Value> {
  readonly #map = new WeakMap<object, Value>();

  get(subject: unknown): Value | undefined {
    return weakMapGet(this.#map, subject as object) as Value | undefined;
  }

  set(subject: object, value: Value): void {
    weakMapSet(this.#map, subject, value);
  }
}
