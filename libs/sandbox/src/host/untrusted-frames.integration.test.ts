import { until } from "@reprise/testing";
import { expect, test } from "vitest";
import { isAlive, watchedSandbox } from "../fixtures/watched.ts";
import { SandboxLostError } from "../index.ts";

const REPORT = JSON.stringify({ requests: [], logs: [], progress: [], elapsedMs: 0, counts: {} });
const says = (text: string, times = 1) => ({ args: { text, times }, limits: { memoryMb: 8 } });

test.each([
  ["not a frame", "hello\n", 1],
  ["too long", "x", 9 * 2 ** 20],
  ["too long", `fault 2 ${"x".repeat(3000)}\n`, 1],
  ["not given", `report 3 ${REPORT}\n`, 1],
  ["given no input", `report 1 ${REPORT}\n`, 1],
  ['"ready" for no run', `ready 0 {"mechanisms":[],"reaches":[]}\n`, 1],
  ['"census" for a run', "census 2 1\n", 1],
  ["not a count", "census 0 NaN\n", 1],
  ["too many frames", "alive 0 \n", 100_000],
])(
  "a process that breaks the protocol is ended, and its runs can resume: %s",
  async (problem, text, times) => {
    const { start, pids } = watchedSandbox({}, "lying.mjs");
    const earlier = await start("", says(`report 1 ${REPORT}\n`));
    await expect(start("", says(text, times))).rejects.toThrow(problem);
    await expect(earlier.answer("1", null)).rejects.toThrow(SandboxLostError);
    expect(isAlive(pids[0])).toBe(false);
  },
);

test("a report that is not valid fails its run and ends its process, but not another tenant's", async () => {
  const { start, pids } = watchedSandbox({}, "lying.mjs");
  await start("", { ...says(`report 1 ${REPORT}\n`), tenant: "other" });
  expect((await start("", says("report 1 {}\n"))).first.fatal?.name).toBe("SandboxError");
  await until(() => !isAlive(pids[1]));
  expect(isAlive(pids[0])).toBe(true);
});
