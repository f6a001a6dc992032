import { expect, it, onTestFinished, vi } from "vitest";
import { retryAfterMs, Throttle } from "./throttle.ts";

const { signal } = new AbortController();
const NOON = Date.parse("2027-01-15T12:00:00Z");

function frozenThrottle(concurrency: number): Throttle {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  return new Throttle(concurrency, signal);
}

it.each([
  [{ "retry-after": "5" }, 5000],
  [{ "retry-after": "Fri, 15 Jan 2027 12:00:07 GMT" }, 7000],
  [{ "retry-after": "Fri, 15 Jan 2027 09:00:07 GMT", date: "Fri, 15 Jan 2027 09:00:05 GMT" }, 2000],
  [{ "retry-after": "Fri, 15 Jan 2027 11:00:00 GMT" }, 0],
  [{ "retry-after": "soon" }, undefined],
  [{}, undefined],
])("reads %o as %s ms", (headers, expected) => {
  expect(retryAfterMs(new Headers(headers), NOON)).toBe(expected);
});

it("admits nobody during a pause, then half as many, and later all", async () => {
  const throttle = frozenThrottle(8);
  const waiter = { deadline: Infinity, signal };
  for (let n = 0; n < 4; n += 1) await throttle.enter(waiter);
  for (let n = 0; n < 4; n += 1) {
    throttle.noteResponse(new Response(null, { status: 429, headers: { "retry-after": "5" } }));
    throttle.leave();
  }
  let admitted = 0;
  for (let n = 0; n < 20; n += 1) void throttle.enter(waiter).then(() => (admitted += 1));

  const counts = [];
  for (const stepMs of [4999, 1, 10_000, 10_000, 60_000]) {
    await vi.advanceTimersByTimeAsync(stepMs);
    counts.push(admitted);
  }
  expect(counts).toEqual([0, 2, 4, 8, 8]);
});

it("without Retry-After, pauses for longer each time, until a call gets through", async () => {
  const throttle = frozenThrottle(8);
  const pauses = [];
  for (const status of [429, 429, 429, 200, 503, 429]) {
    const from = performance.now();
    throttle.noteResponse(new Response(null, { status }));
    while (throttle.isPaused) await vi.advanceTimersByTimeAsync(100);
    pauses.push(performance.now() - from);
  }
  expect(pauses).toEqual([500, 1000, 2000, 0, 0, 500]);
});
