import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Pacer } from "./pacer.ts";

let utilisation, pacer, started;

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  utilisation = 1;
  pacer = new Pacer(() => utilisation);
  started = {};
});
afterEach(() => void vi.useRealTimers());

async function ask(tenant, runs) {
  started[tenant] ??= 0;
  for (let run = 0; run < runs; run++) void pacer.turnOf(tenant).then(() => started[tenant]++);
  await vi.advanceTimersByTimeAsync(0);
}

test("a tenant that has the executor to itself never waits, nor once the other has been gone a minute", async () => {
  await ask("noisy", 500);
  await ask("quiet", 1);
  await ask("noisy", 1);
  await vi.advanceTimersByTimeAsync(60_000);
  await ask("noisy", 500);
  expect(started).toEqual({ noisy: 1001, quiet: 1 });
});

test("on a busy executor a flood gets its allowance and no more, and holds nobody else up", async () => {
  await ask("quiet", 1);
  await ask("noisy", 500);
  await ask("quiet", 5);
  expect(started).toEqual({ noisy: 20, quiet: 6 });
  await vi.advanceTimersByTimeAsync(1020);
  expect(started.noisy).toBe(40);
});

test("time to spare is shared among floods in turn, until none waits", async () => {
  await ask("quiet", 1);
  await ask("first", 60);
  await ask("second", 200);
  utilisation = 0;
  await vi.advanceTimersByTimeAsync(40);
  expect(started).toEqual({ quiet: 1, first: 25, second: 25 });
  await vi.advanceTimersByTimeAsync(1000);
  expect([started, vi.getTimerCount()]).toEqual([{ quiet: 1, first: 60, second: 200 }, 0]);
});
