import { until } from "@reprise/testing";
import { expect, test } from "vitest";
import { value } from "../fixtures/driver.ts";
import { isAlive, watchedSandbox } from "../fixtures/watched.ts";
import { SandboxLostError } from "../index.ts";

const SUMS = `let sum = 0; for (let n; (n = await mcp.s.t()) !== null; ) sum += n; return sum;`;

test("the default tenant alone keeps one process", async () => {
  const { valueOf, pids } = watchedSandbox();
  expect(await Promise.all([1, 2, 3].map((n) => valueOf(`return ${n};`)))).toEqual([1, 2, 3]);
  expect(pids).toHaveLength(1);
});

test("each tenant has its own process, and the next finds one started", async () => {
  const { start, pids } = watchedSandbox();
  const first = await start(SUMS, { tenant: "a" });
  expect(pids).toHaveLength(2);
  const second = await start(SUMS, { tenant: "b" });
  expect(pids).toHaveLength(3);
  const third = await start(SUMS, { tenant: "c" });
  process.kill(pids[2], "SIGKILL");
  await expect(third.answer("1", null)).rejects.toThrow(SandboxLostError);
  for (const { answer } of [first, second]) expect((await answer("1", null)).outcome).toEqual(value(0));
});

test("an idle process is ended for another tenant, and never handed on", async () => {
  const { valueOf, pids } = watchedSandbox({ sandbox: { processes: 1 } });
  for (const tenant of ["a", "b", "a"]) expect(await valueOf("return 1;", { tenant })).toBe(1);
  expect(pids.map(isAlive)).toEqual([false, false, true]);
});

test("a process whose guests are all suspended counts as idle, so it is the one that gives way", async () => {
  const { start, valueOf, pids } = watchedSandbox({ sandbox: { processes: 2 } });
  await start(SUMS, { tenant: "a" });
  const suspended = await start(SUMS, { tenant: "b" });
  await suspended.answer("1", 5);
  suspended.guest.suspend();
  expect(await valueOf("return 1;", { tenant: "c" })).toBe(1);
  expect(pids.map(isAlive)).toEqual([true, false, true]);
  expect((await suspended.answer("2", null)).outcome).toEqual(value(5));
});

test("a tenant that never rests gives way, and its guest goes on in a later process", async () => {
  const { start, valueOf, pids } = watchedSandbox({ sandbox: { processes: 1 } });
  const restless = await start(SUMS, { tenant: "a" });
  let isServed = false;
  const other = valueOf("return 1;", { tenant: "b" }).finally(() => (isServed = true));
  let calls = 0;
  while (!isServed) {
    await restless.answer(String(++calls), 1);
    expect(pids.filter(isAlive).length).toBeLessThanOrEqual(1);
  }
  expect([await other, (await restless.answer(String(calls + 1), null)).outcome]).toEqual([1, value(calls)]);
});

test("tenants that each hold a guest while they need a second, as for a preview, all finish", async () => {
  const { start, valueOf } = watchedSandbox({ sandbox: { processes: 2 } });
  const job = async (tenant: string) => {
    const run = await start(SUMS, { tenant });
    await run.answer("1", 5);
    await run.answer(
      "2",
      await valueOf("return new Date(0).getHours();", { tenant, timeZone: "Asia/Tokyo" }),
    );
    return (await run.answer("3", null)).outcome;
  };
  expect(await Promise.all(["a", "b", "c"].map(job))).toEqual([value(14), value(14), value(14)]);
});

test("a tenant that wants many processes does not go before one that wants its first", async () => {
  const { valueOf } = watchedSandbox({ sandbox: { processes: 1 } });
  const served: string[] = [];
  const run = (tenant: string, hours: number) =>
    valueOf("return 1;", { tenant, timeZone: `Etc/GMT-${hours}` }).then(() => served.push(tenant));
  await Promise.all([run("a", 1), run("a", 2), run("a", 3), run("b", 1)]);
  expect(served).toEqual(["a", "b", "a", "a"]);
});

test("closing rejects the guests that still wait for a process", async () => {
  const { start, sandbox, pids } = watchedSandbox({ sandbox: { processes: 1 } });
  const refusals = ["a", "b"].map((tenant) => expect(start(SUMS, { tenant })).rejects.toThrow("closed"));
  await sandbox.close();
  await Promise.all(refusals);
  await until(() => !pids.some(isAlive));
});
