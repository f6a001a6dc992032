// `AbortController` and `AbortSignal`. The polyfills of them are older than `reason`, `timeout` and `any`.
import type { Library, LibraryHost } from "../globals/library-loader.ts";

type Callback = ((event: object) => void) | { handleEvent(event: object): void };
type Inspect = (value: unknown, options: object) => string;

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
/** Only this module makes a signal, or aborts one. */
const PRIVATE = Symbol("private");

let host: LibraryHost;
let abortSignal: (signal: AbortSignal, reason: unknown) => void;

class AbortSignal {
  /** Never undefined once it is aborted. */
  #reason: unknown;
  #handler: Callback | null = null;
  readonly #listeners = new Set<Callback>();
  readonly #callHandler = (event: object): void => {
    if (typeof this.#handler === "function") this.#handler(event);
  };
  /** For a signal made by `any`: the original signals that it follows. */
  #sources: readonly AbortSignal[] | undefined;
  readonly #followers: AbortSignal[] = [];

  static {
    abortSignal = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.aborted) return;
      // All are aborted before any listener runs.
      const all = [signal, ...signal.#followers.filter(({ aborted }) => !aborted)];
      for (const one of all) one.#reason = reason;
      for (const one of all) one.#dispatch();
    };
  }

  constructor(key: symbol) {
    if (key !== PRIVATE) throw new TypeError("Illegal constructor");
  }

  static abort(reason?: unknown): AbortSignal {
    const signal = new AbortSignal(PRIVATE);
    abortSignal(signal, reason);
    return signal;
  }

  static timeout(delay: unknown): AbortSignal {
    if (typeof delay !== "number") throw new TypeError('The "delay" argument must be of type number.');
    if (!Number.isInteger(delay) || delay < 0)
      throw new RangeError('The value of "delay" is out of range. It must be an integer, and not negative.');
    const signal = new AbortSignal(PRIVATE);
    const reason = new DOMException("The operation was aborted due to timeout", "TimeoutError");
    host.setBackgroundTimeout(() => abortSignal(signal, reason), delay);
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    const given = [...signals];
    if (!given.every((one) => one instanceof AbortSignal))
      throw new TypeError('The "signals" argument must hold only instances of AbortSignal.');
    const aborted = given.find((one) => one.aborted);
    if (aborted) return AbortSignal.abort(aborted.reason);
    const signal = new AbortSignal(PRIVATE);
    signal.#sources = [...new Set(given.flatMap((one) => one.#sources ?? [one]))];
    for (const source of signal.#sources) source.#followers.push(signal);
    return signal;
  }

  get aborted(): boolean {
    return this.#reason !== undefined;
  }

  get reason(): unknown {
    return this.#reason;
  }

  get onabort(): Callback | null {
    return this.#handler;
  }

  set onabort(handler: Callback | null) {
    this.#handler = handler;
    this.#listeners.add(this.#callHandler);
  }

  throwIfAborted(): void {
    if (this.aborted) throw this.#reason;
  }

  /** A signal fires once, so the option `once` changes nothing. */
  addEventListener(type: string, callback: Callback | null, options?: { signal?: AbortSignal }): void {
    if (type !== "abort" || !callback || options?.signal?.aborted) return;
    this.#listeners.add(callback);
    options?.signal?.addEventListener("abort", () => this.removeEventListener(type, callback));
  }

  removeEventListener(type: string, callback: Callback): void {
    if (type === "abort") this.#listeners.delete(callback);
  }

  #dispatch(): void {
    const event = { type: "abort", target: this, currentTarget: this };
    for (const callback of Array.from(this.#listeners)) {
      if (!this.#listeners.delete(callback)) continue;
      host.runDetached(() =>
        typeof callback === "function" ? callback.call(this, event) : callback.handleEvent(event),
      );
    }
  }

  [INSPECT](_depth: number, options: object, inspect: Inspect): string {
    return `AbortSignal ${inspect({ aborted: this.aborted }, options)}`;
  }
}

class AbortController {
  readonly #signal = new AbortSignal(PRIVATE);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason?: unknown): void {
    abortSignal(this.#signal, reason);
  }

  [INSPECT](_depth: number, options: object, inspect: Inspect): string {
    return `AbortController ${inspect({ signal: this.#signal }, options)}`;
  }
}

export function createAbortClasses(given: LibraryHost): Library {
  host = given;
  return { AbortController, AbortSignal };
}
