import {
  apply,
  dictionary,
  each,
  floor,
  min,
  NativeTypeError,
  ownKeys,
  SafeWeakMap,
} from "../core/intrinsics.ts";
import { post } from "../core/turn-report.ts";
import { runDetached } from "../errors/errors.ts";
import { nextId } from "../requests/requests.ts";
import { spend } from "../values/limits.ts";
import { advanceClockTo, peekAtClock } from "./clock.ts";

/** Ten years. Node fires at once after 24.8 days, but a durable run can really wait that long. */
const DELAY_MS_MAX = 3650 * 24 * 60 * 60 * 1000;

/** Only a `timeout` outlives the program. */
type TimerKind = "timeout" | "interval" | "background";

interface Timer {
  readonly kind: TimerKind;
  /** What the program knows it by, which is the id of its first request. */
  readonly id: string;
  readonly delayMs: number;
  readonly run: () => void;
  /** An interval makes a new request for each tick. */
  request: string;
  dueAtMs: number;
}

/** By id, for as long as they can be cleared. */
const active = dictionary<Timer>();
/** By the request that waits. */
const pending = dictionary<Timer>();
const ids = new SafeWeakMap<string>();
let hasProgramEnded = false;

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

function arm(timer: Timer, request: string): void {
  spend("timers");
  timer.request = request;
  timer.dueAtMs = peekAtClock() + timer.delayMs;
  pending[timer.request] = timer;
  post("requests", `{"kind":"timer","id":"${timer.request}","delayMs":${timer.delayMs}}`);
}

function start(kind: TimerKind, callback: unknown, delay: unknown, args: unknown[]): object {
  requireFunction(callback);
  const asked = +(delay as number);
  const delayMs = asked >= 1 && asked < Infinity ? min(floor(asked), DELAY_MS_MAX) : 1;
  const timeout = new Timeout();
  if (hasProgramEnded && kind !== "timeout") return timeout;
  const id = nextId();
  const timer: Timer = {
    kind,
    delayMs,
    id,
    request: id,
    dueAtMs: 0,
    run: () => apply(callback, timeout, args),
  };
  ids.set(timeout, id);
  active[id] = timer;
  arm(timer, id);
  return timeout;
}

export function setTimeout(callback: unknown, delay?: unknown, ...args: unknown[]): object {
  return start("timeout", callback, delay, args);
}

export function setInterval(callback: unknown, delay?: unknown, ...args: unknown[]): object {
  return start("interval", callback, delay, args);
}

export function setBackgroundTimeout(callback: () => void, delayMs: number): void {
  start("background", callback, delayMs, []);
}

export function clearTimeout(timeout: unknown): void {
  const id = typeof timeout === "number" || typeof timeout === "string" ? `${timeout}` : ids.get(timeout);
  const timer = id === undefined ? undefined : active[id];
  if (!timer) return;
  delete active[timer.id];
  if (!pending[timer.request]) return;
  delete pending[timer.request];
  post("requests", `{"kind":"clear_timer","id":"${timer.request}"}`);
}

/** An interval that calls a tool would otherwise keep a run going for ever after its program has returned. */
export function stopBackgroundTimers(): void {
  hasProgramEnded = true;
  each(ownKeys(active) as string[], (id) => active[id]!.kind === "timeout" || clearTimeout(id));
}

export function hasTimers(): boolean {
  return ownKeys(pending).length > 0;
}

export function fire(request: string): void {
  const timer = pending[request];
  if (!timer) return;
  delete pending[request];
  advanceClockTo(timer.dueAtMs);
  runDetached(timer.run);
  if (timer.kind === "interval" && active[timer.id]) arm(timer, nextId());
  else delete active[timer.id];
}

export function queueMicrotask(callback: unknown): void {
  requireFunction(callback);
  void (async () => {
    await undefined;
    runDetached(callback);
  })();
}
