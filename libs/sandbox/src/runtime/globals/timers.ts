import { apply, dictionary, floor, min, NativeTypeError, ownKeys, SafeWeakMap } from "../core/intrinsics.ts";
import { post } from "../core/turn-report.ts";
import { runDetached } from "../errors/errors.ts";
import { nextId } from "../requests/requests.ts";
import { spend } from "../values/limits.ts";
import { advanceClockTo, peekAtClock } from "./clock.ts";

/** Ten years. Node fires at once after 24.8 days, but a durable run can really wait that long. */
const DELAY_MS_MAX = 3650 * 24 * 60 * 60 * 1000;

const pending = dictionary<{ readonly dueAtMs: number; readonly run: () => void }>();
const ids = new SafeWeakMap<string>();

/** What `setTimeout` gives in Node. No timer keeps a run alive, so references mean nothing here. */
class Timeout {
  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  close(): this {
    clearTimeout(this);
    return this;
  }

  [Symbol.toPrimitive](): number {
    return +ids.get(this)!;
  }
}

function requireFunction(callback: unknown): asserts callback is (...args: unknown[]) => void {
  if (typeof callback !== "function")
    throw new NativeTypeError('The "callback" argument must be of type function.');
}

export function setTimeout(callback: unknown, delay?: unknown, ...args: unknown[]): object {
  requireFunction(callback);
  const asked = +(delay as number);
  const delayMs = asked >= 1 && asked < Infinity ? min(floor(asked), DELAY_MS_MAX) : 1;
  spend("timers");
  const id = nextId();
  const timeout = new Timeout();
  ids.set(timeout, id);
  pending[id] = { dueAtMs: peekAtClock() + delayMs, run: () => apply(callback, timeout, args) };
  post("requests", `{"kind":"timer","id":"${id}","delayMs":${delayMs}}`);
  return timeout;
}

export function clearTimeout(timeout: unknown): void {
  const id = typeof timeout === "number" || typeof timeout === "string" ? `${timeout}` : ids.get(timeout);
  if (id === undefined || !pending[id]) return;
  delete pending[id];
  post("requests", `{"kind":"clear_timer","id":"${id}"}`);
}

export function hasTimers(): boolean {
  return ownKeys(pending).length > 0;
}

export function fire(id: string): void {
  const timer = pending[id];
  if (!timer) return;
  delete pending[id];
  advanceClockTo(timer.dueAtMs);
  runDetached(timer.run);
}

export function queueMicrotask(callback: unknown): void {
  requireFunction(callback);
  void (async () => {
    await undefined;
    runDetached(callback);
  })();
}
