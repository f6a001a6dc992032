import { afterEach, expect, test, vi } from "vitest";
import { IDLE_MS, IdleTimer } from "./idle-timer.ts";

afterEach(() => void vi.useRealTimers());

test("it calls back only a whole period after the last work has ended, even work that failed", async () => {
  vi.useFakeTimers();
  const onIdle = vi.fn<() => void>();
  const timer = new IdleTimer(onIdle);
  await timer.during(async () => {});
  const long = Promise.withResolvers<void>();
  const failing = timer.during(() => long.promise);
  await timer.during(async () => {});
  vi.advanceTimersByTime(2 * IDLE_MS);
  long.reject(new Error("failed"));
  await expect(failing).rejects.toThrow("failed");
  vi.advanceTimersByTime(IDLE_MS - 1);
  expect(onIdle).not.toHaveBeenCalled();
  vi.advanceTimersByTime(3 * IDLE_MS);
  expect(onIdle).toHaveBeenCalledOnce();
});
