import { setTimeout as sleep } from "node:timers/promises";

/** A long wait asks less often, since its questions take time from what it waits for. */
const POLL_MS = { first: 10, last: 60 };

type Truthy<Value> = Exclude<Value, false | 0 | "" | null | undefined>;

/** Asks until the answer is truthy, and gives it. The time-out only keeps a broken test from hanging. */
export async function until<Value>(
  condition: () => Value | Promise<Value>,
  { timeoutMs = 60_000, what = String(condition) }: { timeoutMs?: number; what?: string } = {},
): Promise<Truthy<Value>> {
  const deadline = performance.now() + timeoutMs;
  for (let pauseMs = POLL_MS.first; ; pauseMs = Math.min(pauseMs * 1.1, POLL_MS.last)) {
    const value = await condition();
    if (value) return value as Truthy<Value>;
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs} ms in vain for ${what}`);
    await sleep(pauseMs);
  }
}
