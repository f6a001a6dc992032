import { createLogger } from "@reprise/platform/logging";
import { afterEach, expect, test, vi } from "vitest";
import { DebouncedJobs } from "./debounced-jobs.ts";

afterEach(() => void vi.useRealTimers());

async function startsOf(requestTimes) {
  vi.useFakeTimers({ now: 0 });
  const starts = [];
  const options = { delayMs: 300, logger: createLogger("silent") };
  const jobs = new DebouncedJobs(options, async () => void starts.push(Date.now()));
  for (const at of requestTimes) setTimeout(() => jobs.schedule("acme"), at);
  await vi.advanceTimersByTimeAsync(10_000);
  return starts;
}

test("a burst is done once, after its end", async () => {
  expect(await startsOf([0, 200, 400, 2000])).toEqual([700, 2300]);
});

test("requests that never pause do not put the work off for ever", async () => {
  const everyTenth = Array.from({ length: 40 }, (_, index) => index * 110);
  expect(await startsOf(everyTenth)).toEqual([2940, 4590]);
});
