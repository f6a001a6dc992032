import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 10;

type Truthy<Value> = Exclude<Value, false | 0 | "" | null | undefined>;

/** Asks until the answer is truthy, and gives it. The time-out only keeps a broken test from hanging. */
export async function until<Value>(
  condition: () => Value | Promise<Value>,
  { timeoutMs = 60_000, what = String(condition) }: { timeoutMs?: number; what?: string } = {},
): Promise<Truthy<Value>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value as Truthy<Value>;
    if (performance.now() > deadline) throw new Error(`Waited ${timeoutMs} ms in vain for ${what}`);
    await sleep(POLL_MS);
  }
}
