import { readdirSync } from "node:fs";
import { constants, getPriority } from "node:os";
import { until } from "@reprise/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { watchedSandbox } from "../fixtures/watched.ts";

test("a tenant that burns CPU beside another gets a process of the lowest priority", async () => {
  const { lines, pids, start, valueOf } = watchedSandbox();

  expect(await valueOf("return 1;", { tenant: "quiet" })).toBe(1);
  const spin = () => start("await mcp.s.t(); for (;;);", { tenant: "busy", limits: { cpuMs: 600_000 } });
  const busyGuests = [await spin(), await spin()];
  for (const busy of busyGuests) busy.answer("1", null).catch(() => {});
  await until(() => lines.some(({ tenant }) => tenant === "busy"));

  const [quiet, demoted] = pids;
  expect(lines).toContainEqual(expect.objectContaining({ tenant: "busy", sandboxPid: demoted }));
  const threads = process.platform === "linux" ? readdirSync(`/proc/${demoted}/task`).map(Number) : [demoted];
  expect(new Set(threads.map((thread) => getPriority(thread)))).toEqual(
    new Set([constants.priority.PRIORITY_LOW]),
  );
  expect(getPriority(quiet)).toBe(getPriority());

  // The busy tenant's next guest joins its others, and so is lost with them. The quiet tenant's is not.
  const late = start("return 2;", { tenant: "busy" }).then(({ guest }) => guest.close());
  process.kill(demoted, "SIGKILL");
  await expect(late).rejects.toThrow("SIGKILL");
  expect([
    await valueOf("return 3;", { tenant: "quiet" }),
    await valueOf("return 4;", { tenant: "busy" }),
  ]).toEqual([3, 4]);
});

test("turns that are long only because the machine gives them no time are not taken for CPU-bound", async () => {
  const { pids, valueOf } = watchedSandbox();
  for (const tenant of ["stalled", "quiet"]) await valueOf("return 0;", { tenant });
  const [sandboxPid] = pids;

  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  process.kill(sandboxPid, "SIGSTOP");
  const values = Promise.all([1, 2].map((value) => valueOf(`return ${value};`, { tenant: "stalled" })));
  vi.advanceTimersByTime(600_000);
  process.kill(sandboxPid, "SIGCONT");

  expect(await values).toEqual([1, 2]);
  expect(getPriority(sandboxPid)).toBe(getPriority());
});
