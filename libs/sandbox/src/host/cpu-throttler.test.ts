import { readdirSync } from "node:fs";
import { constants, getPriority } from "node:os";
import { until } from "@reprise/testing";
import { pino } from "pino";
import { expect, onTestFinished, test, vi } from "vitest";
import { driverOf } from "../fixtures/driver.ts";
import { createSandbox } from "../index.ts";

test("a tenant that burns CPU beside another gets a process of the lowest priority", async () => {
  const lines = [];
  const sandbox = createSandbox({
    logger: pino({ level: "debug" }, { write: (line) => lines.push(JSON.parse(line)) }),
  });
  onTestFinished(() => sandbox.close());
  const { start, valueOf } = driverOf(sandbox);
  const started = () => lines.filter((line) => "isSolitary" in line).map(({ sandboxPid }) => sandboxPid);

  expect(await valueOf("return 1;", { tenant: "quiet" })).toBe(1);
  const spin = () => start("await mcp.s.t(); for (;;);", { tenant: "hog", limits: { cpuMs: 600_000 } });
  const hogs = [await spin(), await spin()];
  for (const hog of hogs) hog.answer("1", null).catch(() => {});
  await until(() => started().length === 2);

  const [demoted, fresh] = started();
  expect(lines).toContainEqual(expect.objectContaining({ tenant: "hog", sandboxPid: demoted }));
  const threads = process.platform === "linux" ? readdirSync(`/proc/${demoted}/task`).map(Number) : [demoted];
  expect(new Set(threads.map((thread) => getPriority(thread)))).toEqual(
    new Set([constants.priority.PRIORITY_LOW]),
  );
  expect(getPriority(fresh)).toBe(getPriority());

  // The hog's next guest joins its others, and so is lost with them. The quiet tenant's is not.
  const late = start("return 2;", { tenant: "hog" }).then(({ guest }) => guest.close());
  process.kill(demoted, "SIGKILL");
  await expect(late).rejects.toThrow("SIGKILL");
  expect([
    await valueOf("return 3;", { tenant: "quiet" }),
    await valueOf("return 4;", { tenant: "hog" }),
  ]).toEqual([3, 4]);
  expect(started()).toHaveLength(2);
});

test("turns that are long only because the machine gives them no time are not taken for burning", async () => {
  const lines = [];
  const sandbox = createSandbox({
    logger: pino({ level: "debug" }, { write: (line) => lines.push(JSON.parse(line)) }),
  });
  onTestFinished(() => sandbox.close());
  const { valueOf } = driverOf(sandbox);
  await valueOf("return 0;", { tenant: "quiet" });
  const [{ sandboxPid }] = lines;

  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  process.kill(sandboxPid, "SIGSTOP");
  const values = Promise.all([1, 2].map((value) => valueOf(`return ${value};`, { tenant: "stalled" })));
  vi.advanceTimersByTime(600_000);
  process.kill(sandboxPid, "SIGCONT");

  expect(await values).toEqual([1, 2]);
  expect(getPriority(sandboxPid)).toBe(getPriority());
});
