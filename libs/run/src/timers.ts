// A run's pending timers. The next one is found at once, so that firing 10,000 of them is not quadratic.
import { Set } from "immutable";

export interface Timer {
  readonly call: string;
  readonly dueAt: number;
}

/** A leftist heap: `rank` is the length of its right spine, along which all merging is done. */
interface Heap extends Timer {
  readonly order: number;
  readonly rank: number;
  readonly left?: Heap | undefined;
  readonly right?: Heap | undefined;
}

export interface Timers {
  readonly pending: Set<string>;
  /** The earliest, and of equals the first that was set. Below it may lie timers that have been cleared. */
  readonly next?: Heap | undefined;
  readonly everSet: number;
}

export const NO_TIMERS: Timers = { pending: Set(), everSet: 0 };

function merge(a: Heap | undefined, b: Heap | undefined): Heap | undefined {
  if (!a || !b) return a ?? b;
  if ((a.dueAt - b.dueAt || a.order - b.order) > 0) return merge(b, a);
  const merged = merge(a.right, b);
  const [left, right] = (a.left?.rank ?? 0) < (merged?.rank ?? 0) ? [merged, a.left] : [a.left, merged];
  return { ...a, left, right, rank: (right?.rank ?? 0) + 1 };
}

export function addTimer({ pending, next, everSet }: Timers, { call, dueAt }: Timer): Timers {
  return {
    pending: pending.add(call),
    next: merge(next, { call, dueAt, order: everSet, rank: 1 }),
    everSet: everSet + 1,
  };
}

export function removeTimer(timers: Timers, call: string): Timers {
  const pending = timers.pending.delete(call);
  let { next } = timers;
  while (next && !pending.has(next.call)) next = merge(next.left, next.right);
  return { ...timers, pending, next };
}
