// Finds the rejections that nobody has handled. isolated-vm cannot: it forgets one whose promise is collected, and
// never hears of a handler that comes in a later turn.
//
// Nothing can get hold of an async function's promise as it is made, so rejections are counted by their reason: one
// up when a promise is rejected, and one down when a rejected promise has a handler. Compiled code and the functions
// of `Promise` report the first. For the second, `await` and `then` both ask a promise for its `constructor`.
import { intercept } from "../core/function-text.ts";
import {
  apply,
  bare,
  defineHidden,
  defineProperty,
  defineVisible,
  each,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  hasOwn,
  isObject,
  NativePromise,
} from "../core/intrinsics.ts";
import { isProxy } from "../core/plain-data.ts";

interface Rejection {
  readonly reason: unknown;
  /** The step of a task list in which it first arose, where that is known. */
  readonly step: string | null;
  promises: number;
}

type Listener = (value: unknown) => void;

const PROMISE_PROTOTYPE = NativePromise.prototype;
const { then } = PROMISE_PROTOTYPE;
const ASYNC_GENERATOR_PROTOTYPE = getPrototypeOf(async function* () {}.prototype as object)!;
const { get: mapGet, set: mapSet, delete: mapDelete, forEach: mapForEach } = Map.prototype;

/** Oldest first. */
const unhandled = new Map<unknown, Rejection>();
let isTracking = false;
let isOwnUse = false;

/** Gives back its argument, so that a subclass puts its private field on that. */
const Carrier = function (subject: object) {
  return subject;
} as unknown as new (subject: object) => object;

/** A mark that the program cannot see. A WeakSet of every awaited promise would slow the garbage collector. */
class Handled extends Carrier {
  readonly #mark = true;

  static has(promise: object): boolean {
    return #mark in promise && promise.#mark;
  }
}

/** A subclass has a `constructor` of its own, so its handlers would go unseen. */
function isOrdinaryPromise(value: unknown): value is object {
  if (typeof value !== "object" || value === null || isProxy(value)) return false;
  return getPrototypeOf(value) === PROMISE_PROTOTYPE && !hasOwn(value, "constructor");
}

/** Listens to a promise without handling it. The microtask that this adds changes the order of no others. */
function listen(promise: object, onValue: Listener | undefined, onReason: Listener): void {
  isOwnUse = true;
  try {
    apply(then, promise, [onValue, onReason]);
  } catch {
    // It only inherits from a promise.
  } finally {
    isOwnUse = false;
  }
}

export function noteRejection(reason: unknown, step: string | null = null): void {
  if (!isTracking) return;
  const known = apply(mapGet, unhandled, [reason]) as Rejection | undefined;
  if (known) known.promises += 1;
  else apply(mapSet, unhandled, [reason, { reason, step, promises: 1 }]);
}

function noteHandled(reason: unknown): void {
  const known = apply(mapGet, unhandled, [reason]) as Rejection | undefined;
  if (known && --known.promises === 0) apply(mapDelete, unhandled, [reason]);
}

/** For what an async function returns: if that is rejected, so is the function's own promise. */
export function noteAdoption(value: unknown, step: string | null = null): void {
  if (!isTracking || !isOrdinaryPromise(value)) return;
  listen(value, undefined, step === null ? noteRejection : (reason) => noteRejection(reason, step));
}

/** For a promise that has just been made. Gives it back. */
export function watch<Made>(promise: Made, step: string | null = null): Made {
  if (isObject(promise) && !Handled.has(promise)) noteAdoption(promise, step);
  return promise;
}

/** Watches the promise of each call. */
export function watchCalls<Callee extends object>(callee: Callee, step: string | null = null): Callee {
  if (!isTracking || typeof callee !== "function") return callee;
  return intercept(callee, (self, args) => watch(apply(callee as never, self, args), step));
}

/** Stands in for `Promise.prototype.constructor`. */
const detector = bare({
  configurable: true,
  get(this: unknown): unknown {
    // With no constructor, `then` makes a plain promise and asks nothing of the program.
    if (isOwnUse) return undefined;
    if (isOrdinaryPromise(this)) markHandled(this);
    return NativePromise;
  },
  set(this: object, value: unknown): void {
    if (this === PROMISE_PROTOTYPE) isTracking = false;
    else if (isOrdinaryPromise(this)) markHandled(this);
    (this === PROMISE_PROTOTYPE ? defineHidden : defineVisible)(this, "constructor", value);
  },
});

function markHandled(promise: object): void {
  if (Handled.has(promise)) return;
  void new Handled(promise);
  listen(promise, undefined, noteHandled);
}

function isDetecting(): boolean {
  const property = isTracking ? getOwnPropertyDescriptor(PROMISE_PROTOTYPE, "constructor") : undefined;
  return property !== undefined && bare(property).get === detector.get;
}

/** Passes on a promise's value without running any of the program's code. Gives false if that is not certain. */
export function peekAtValue(promise: unknown, receive: Listener): boolean {
  if (!isDetecting() || !isOrdinaryPromise(promise)) return false;
  listen(promise, receive, () => {});
  return true;
}

/** For code that only looks at promises, and names them by their constructor. */
export function withPlainConstructor(look: () => void): void {
  if (!isDetecting()) return look();
  defineHidden(PROMISE_PROTOTYPE, "constructor", NativePromise);
  try {
    look();
  } finally {
    defineProperty(PROMISE_PROTOTYPE, "constructor", detector);
  }
}

function watchMethods(owner: object, names: readonly string[]): void {
  each(names, (name) => defineHidden(owner, name, watchCalls(owner[name as never] as object)));
}

export function trackRejections(): void {
  isTracking = true;
  defineProperty(PROMISE_PROTOTYPE, "constructor", detector);
  watchMethods(NativePromise, ["all", "allSettled", "any", "race", "reject", "try"]);
  watchMethods(ASYNC_GENERATOR_PROTOTYPE, ["next", "return", "throw"]);
  watchMethods(Array, ["fromAsync"]);

  const watchedThen = intercept(then, (self, args) => {
    // One that was given a constructor of its own escapes the detector.
    if (isObject(self) && !isProxy(self) && hasOwn(self, "constructor")) markHandled(self);
    return watch(apply(then, self, args));
  });
  const { resolve, withResolvers } = NativePromise;
  const resolveUnhandled = intercept(resolve, (self, args) => {
    const given = args.length > 0 ? args[0] : undefined;
    // It would ask for the constructor only to give the same promise back, which handles nothing.
    if (self === NativePromise && isOrdinaryPromise(given) && isTracking) return given;
    const promise: unknown = apply(resolve, self, args);
    return isObject(given) && promise !== given ? watch(promise) : promise;
  });
  const withWatchedResolvers = intercept(withResolvers, (self, args) => {
    const made = apply(withResolvers, self, args) as PromiseWithResolvers<unknown>;
    void watch(made.promise);
    return made;
  });
  defineHidden(PROMISE_PROTOTYPE, "then", watchedThen);
  defineHidden(NativePromise, "resolve", resolveUnhandled);
  defineHidden(NativePromise, "withResolvers", withWatchedResolvers);
}

export function stopTrackingRejections(): void {
  isTracking = false;
  defineHidden(PROMISE_PROTOTYPE, "constructor", NativePromise);
}

/** Exact once the microtasks are drained. A program that replaced the detector may have handled anything. */
export function firstUnhandled(): Rejection | undefined {
  let first: Rejection | undefined;
  apply(mapForEach, unhandled, [(rejection: Rejection) => (first ??= rejection)]);
  return first && isDetecting() ? first : undefined;
}
