// Which isolate a run gets cannot be seen from inside it, so these cells only stand in for isolates.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { IsolatePool } from "./isolate-pool.ts";

vi.mock("./pooled-isolate.ts", () => ({
  Cell: class {
    isDisposed = false;
    contexts = 0;
    constructor(readonly memoryMb: number) {}
    prepare = async () => void this.contexts++;
    vacate = async () => true;
    dispose = () => void (this.isDisposed = true);
  },
}));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a cell serves again, with a new context, only for the same tenant and memory limit", async () => {
  const pool = new IsolatePool(128);
  const cell = await pool.take("acme", 128);
  pool.release("acme", cell);
  await vi.advanceTimersByTimeAsync(100);
  expect(await pool.take("other", 128)).not.toBe(cell);
  expect(await pool.take("acme", 64)).toMatchObject({ memoryMb: 64, contexts: 1 });
  expect(await pool.take("acme", 128)).toBe(cell);
  expect(cell).toMatchObject({ contexts: 2 });
  expect(await pool.take("acme", 128)).not.toBe(cell);
});

test("a run takes the spare rather than wait for a renewal", async () => {
  const pool = new IsolatePool(128);
  const cell = await pool.take("acme", 128);
  await vi.advanceTimersByTimeAsync(100);
  vi.spyOn(cell, "vacate").mockReturnValue(new Promise(() => {}));
  pool.release("acme", cell);
  expect(await pool.take("acme", 128)).not.toBe(cell);
});

test("after a burst, runs keep to the latest cell, and the others age out", async () => {
  const pool = new IsolatePool(128);
  const cells = await Promise.all(Array.from({ length: 5 }, () => pool.take("acme", 128)));
  for (const cell of cells) pool.release("acme", cell);
  for (let second = 0; second < 60; second++) {
    await vi.advanceTimersByTimeAsync(1000);
    pool.release("acme", await pool.take("acme", 128));
  }
  expect(cells.map(({ isDisposed }) => isDisposed)).toEqual([true, true, true, true, false]);
});

test("a cell that cannot be renewed is replaced", async () => {
  const pool = new IsolatePool(128);
  const cell = await pool.take("acme", 128);
  vi.spyOn(cell, "vacate").mockRejectedValue(new Error("Out of memory"));
  pool.release("acme", cell);
  expect(await pool.take("acme", 128)).not.toBe(cell);
  expect(cell.isDisposed).toBe(true);
});

test("idle cells are few, and are let go after a while", async () => {
  const pool = new IsolatePool(128);
  const cells = await Promise.all(Array.from({ length: 50 }, () => pool.take("acme", 128)));
  const kept = () => cells.filter((cell) => !cell.isDisposed).length;
  for (const cell of cells) pool.release("acme", cell);
  await vi.advanceTimersByTimeAsync(0);
  expect(kept()).toBe(40);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(kept()).toBe(0);
});
