// Which isolate a run gets cannot be seen from inside it, so these are mocks.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { IsolatePool } from "./isolate-pool.ts";

vi.mock("./pooled-isolate.ts", () => ({
  PooledIsolate: class {
    isDisposed = false;
    contexts = 0;
    constructor(readonly memoryMb: number) {}
    prepare = async () => void this.contexts++;
    releaseContext = async () => true;
    dispose = () => void (this.isDisposed = true);
  },
}));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("an isolate serves again, with a new context, only for the same memory limit", async () => {
  const pool = new IsolatePool();
  await pool.warmUp(128);
  const isolate = await pool.take(128);
  pool.release(isolate);
  await vi.advanceTimersByTimeAsync(100);
  expect(await pool.take(64)).toMatchObject({ memoryMb: 64, contexts: 1 });
  expect(await pool.take(128)).toBe(isolate);
  expect(isolate).toMatchObject({ contexts: 2 });
  expect(await pool.take(128)).not.toBe(isolate);
});

test("a run takes the spare rather than wait for a renewal", async () => {
  const pool = new IsolatePool();
  await pool.warmUp(128);
  const isolate = await pool.take(128);
  await vi.advanceTimersByTimeAsync(100);
  vi.spyOn(isolate, "releaseContext").mockReturnValue(new Promise(() => {}));
  pool.release(isolate);
  expect(await pool.take(128)).not.toBe(isolate);
});

test("after a burst, runs keep to the latest isolate, and the others age out", async () => {
  const pool = new IsolatePool();
  await pool.warmUp(128);
  const isolates = await Promise.all(Array.from({ length: 5 }, () => pool.take(128)));
  for (const isolate of isolates) pool.release(isolate);
  for (let second = 0; second < 60; second++) {
    await vi.advanceTimersByTimeAsync(1000);
    pool.release(await pool.take(128));
  }
  expect(isolates.map(({ isDisposed }) => isDisposed)).toEqual([true, true, true, true, false]);
});

test("an isolate that cannot be renewed is replaced", async () => {
  const pool = new IsolatePool();
  await pool.warmUp(128);
  const isolate = await pool.take(128);
  vi.spyOn(isolate, "releaseContext").mockRejectedValue(new Error("Out of memory"));
  pool.release(isolate);
  expect(await pool.take(128)).not.toBe(isolate);
  expect(isolate.isDisposed).toBe(true);
});

test("idle isolates are few, and are let go after a while", async () => {
  const pool = new IsolatePool();
  await pool.warmUp(128);
  const isolates = await Promise.all(Array.from({ length: 50 }, () => pool.take(128)));
  const kept = () => isolates.filter((isolate) => !isolate.isDisposed).length;
  for (const isolate of isolates) pool.release(isolate);
  await vi.advanceTimersByTimeAsync(0);
  expect(kept()).toBe(40);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(kept()).toBe(0);
});
