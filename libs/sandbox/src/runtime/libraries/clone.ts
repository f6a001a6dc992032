// The structured clone algorithm, for the types that a program has. The small polyfills of it lose holes, causes
// and shared buffers, and V8's own would mean letting the program call into isolated-vm.

type Copies = Map<object, unknown>;
type ViewClass = new (buffer: ArrayBuffer, byteOffset: number, length: number) => object;

const ERROR_CLASSES = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const BOXED_CLASSES = [Boolean, Number, String, BigInt];
const UNCLONEABLE_CLASSES = [Promise, WeakMap, WeakSet, Symbol];
const TYPED_ARRAY_PROTOTYPE = Object.getPrototypeOf(Uint8Array.prototype) as object;

function uncloneable(value: unknown): DOMException {
  const isObject = typeof value === "object" && value !== null;
  const name = isObject ? `#<${value.constructor?.name ?? "Object"}>` : String(value);
  return new DOMException(`${name} could not be cloned.`, "DataCloneError");
}

function define(owner: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}

class Cloner {
  readonly #copies: Copies = new Map();
  readonly #isProxy: (value: unknown) => boolean;

  constructor(isProxy: (value: unknown) => boolean) {
    this.#isProxy = isProxy;
  }

  clone(value: unknown): unknown {
    if (typeof value === "function" || typeof value === "symbol") throw uncloneable(value);
    if (typeof value !== "object" || value === null) return value;
    if (this.#copies.has(value)) return this.#copies.get(value);
    // The copy is known before it is filled, so that cycles close.
    const copy = this.#emptyCopy(value);
    this.#copies.set(value, copy);
    this.#fill(copy, value);
    return copy;
  }

  #emptyCopy(value: object): object {
    if (this.#isProxy(value) || UNCLONEABLE_CLASSES.some((type) => value instanceof type))
      throw uncloneable(value);
    if (Array.isArray(value)) return Object.assign([], { length: value.length });
    if (value instanceof Map) return new Map();
    if (value instanceof Set) return new Set();
    if (value instanceof Date) return new Date(value.getTime());
    if (value instanceof RegExp) return new RegExp(value.source, value.flags);
    if (value instanceof ArrayBuffer) return new Uint8Array(value).slice().buffer;
    if (ArrayBuffer.isView(value)) return this.#copyOfView(value);
    if (value instanceof Error) return new (ERROR_CLASSES.find(({ name }) => name === value.name) ?? Error)();
    return BOXED_CLASSES.some((type) => value instanceof type) ? (Object(value.valueOf()) as object) : {};
  }

  #copyOfView(view: ArrayBufferView): object {
    const buffer = this.clone(view.buffer) as ArrayBuffer;
    if (view instanceof DataView) return new DataView(buffer, view.byteOffset, view.byteLength);
    const type = Reflect.get(TYPED_ARRAY_PROTOTYPE, Symbol.toStringTag, view) as string;
    return new (Reflect.get(globalThis, type) as ViewClass)(
      buffer,
      view.byteOffset,
      (view as Uint8Array).length,
    );
  }

  #fill(copy: object, value: object): void {
    if (copy instanceof Map) {
      for (const [key, item] of value as Map<unknown, unknown>) copy.set(this.clone(key), this.clone(item));
    } else if (copy instanceof Set) {
      for (const item of value as Set<unknown>) copy.add(this.clone(item));
    } else if (copy instanceof Error) {
      const error = value as Error;
      if (Object.hasOwn(error, "message")) define(copy, "message", String(error.message), false);
      if (Object.hasOwn(error, "cause")) define(copy, "cause", this.clone(error.cause), false);
      copy.stack = error.stack;
    } else if (Array.isArray(copy) || Object.getPrototypeOf(copy) === Object.prototype) {
      for (const key of Object.keys(value)) define(copy, key, this.clone(Reflect.get(value, key)), true);
    }
  }
}

export function createStructuredClone(isProxy: (value: unknown) => boolean): (...args: unknown[]) => unknown {
  return function structuredClone(...args) {
    if (args.length === 0) throw new TypeError('The "value" argument must be specified');
    const copy = new Cloner(isProxy).clone(args[0]);
    const { transfer = [] } = (args[1] ?? {}) as { transfer?: Iterable<ArrayBuffer> };
    for (const buffer of transfer) buffer.transfer(0);
    return copy;
  };
}
