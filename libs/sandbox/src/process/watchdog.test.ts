import { expect, onTestFinished, test, vi } from "vitest";
import { Watchdog } from "./watchdog.ts";

/** What each of `turns` is charged in one second, while the process gets `cores` worth of CPU. */
function chargedMs(turns: number, cores: number): number[] {
  vi.useFakeTimers();
  vi.spyOn(process, "cpuUsage").mockImplementation(() => ({
    user: performance.now() * 1000 * cores,
    system: 0,
  }));
  onTestFinished(() => void vi.useRealTimers().restoreAllMocks());
  const watchdog = new Watchdog({ onTick() {}, onHeartbeat() {} });
  const charged = Array<number>(turns).fill(0);
  for (const turn of charged.keys()) watchdog.watch({ charge: (cpuMs) => void (charged[turn]! += cpuMs) });
  vi.advanceTimersByTime(1000);
  return charged;
}

test("on a busy machine a turn is charged its share of the CPU, not the time that passed", () => {
  expect(chargedMs(2, 0.5)).toEqual([250, 250]);
});

test("a turn is never charged more than one thread can use", () => {
  expect(chargedMs(1, 3)).toEqual([1000]);
});
