// Tells whether a value can be written as JSON without running any of the program's code.
import {
  bare,
  construct,
  defineHidden,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  global,
  hasOwn,
  isArray,
  NativeProxy,
  ownKeys,
  SafeWeakMap,
} from "./intrinsics.ts";

/** Larger values are not worth a hint. This also ends the walk of a cycle. */
const VALUES_MAX = 2000;

const OBJECT_PROTOTYPE = Object.prototype;
const ARRAY_PROTOTYPE = Array.prototype;
const BIGINT_PROTOTYPE = BigInt.prototype;
const proxies = new SafeWeakMap<true>();

export function noteProxy<Made extends object>(proxy: Made): Made {
  proxies.set(proxy, true);
  return proxy;
}

export function isProxy(value: unknown): boolean {
  return proxies.get(value) === true;
}

/** JavaScript cannot tell a proxy from its target without running a trap, so each is noted when it is made. */
export function trackProxies(): void {
  const { revocable } = NativeProxy;
  defineHidden(NativeProxy, "revocable", (target: object, handler: object) => {
    const made = revocable(target, handler);
    noteProxy(made.proxy);
    return made;
  });
  const handler = bare({
    construct: (_: unknown, args: unknown[]) => noteProxy(construct(NativeProxy, args)),
  });
  defineHidden(global, "Proxy", new NativeProxy(NativeProxy, handler));
}

function hasPlainShape(value: object): boolean {
  if (isProxy(value) || hasOwn(value, "toJSON")) return false;
  const prototype = getPrototypeOf(value);
  if (isArray(value)) return prototype === ARRAY_PROTOTYPE;
  return prototype === OBJECT_PROTOTYPE || prototype === null;
}

export function isPlainData(root: unknown): boolean {
  let valuesLeft = VALUES_MAX;
  function isPlain(value: unknown): boolean {
    if (--valuesLeft < 0 || typeof value === "function") return false;
    if (typeof value === "bigint")
      return !hasOwn(BIGINT_PROTOTYPE, "toJSON") && getPrototypeOf(BIGINT_PROTOTYPE) === OBJECT_PROTOTYPE;
    if (typeof value !== "object" || value === null) return true;
    if (!hasPlainShape(value)) return false;
    const keys = isArray(value) ? undefined : ownKeys(value);
    for (let index = 0; index < (keys ?? (value as unknown[])).length; index++) {
      const property = getOwnPropertyDescriptor(value, keys ? keys[index]! : index);
      if (!property || !hasOwn(property, "value") || !isPlain(property.value)) return false;
    }
    return true;
  }
  const arePrototypesPlain =
    !hasOwn(OBJECT_PROTOTYPE, "toJSON") &&
    !hasOwn(ARRAY_PROTOTYPE, "toJSON") &&
    getPrototypeOf(ARRAY_PROTOTYPE) === OBJECT_PROTOTYPE;
  return arePrototypesPlain && isPlain(root);
}
