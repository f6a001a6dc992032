import { type Limits } from "@reprise/contracts";
import { expect, test } from "vitest";
import { drive } from "../../fixtures/driver.ts";

const { start, turnOf, valueOf } = drive();

const passing = (key: string, limit: number) => ({
  name: "LimitError",
  message: expect.stringContaining(`limits.${key} is ${limit}`),
});
const nested = (depth: number) => `Array.from({ length: ${depth} }).reduce((inner) => [inner], 0)`;

test.each<[keyof Limits, number, string]>([
  ["cpuMs", 100, `for (;;);`],
  ["cpuMs", 100, `for (;;) await null;`],
  ["cpuMs", 100, `/(a+)+$/.test("a".repeat(60) + "b");`],
  ["cpuMs", 100, `Promise.reject({ get message() { for (;;); } });`],
  ["memoryMb", 16, `const all = []; for (;;) all.push(new Array(1e5).fill(all.length));`],
  ["memoryMb", 16, `const all = new Map(); for (let i = 0; ; i++) all.set(i, { i });`],
  ["memoryMb", 16, `new Uint8Array(1e9);`],
  ["memoryMb", 16, `const all = []; for (;;) all.push(new ArrayBuffer(1e6));`],
  ["valueBytes", 100, `await mcp.s.t({ text: "é".repeat(50) });`],
  ["nestingDepth", 5, `await mcp.s.t({ deep: ${nested(5)} });`],
  ["logBytes", 100, `for (;;) console.log();`],
  ["logBytes", 100, `console.log("é".repeat(50));`],
  ["calls", 3, `for (;;) mcp.s.t();`],
  ["calls", 3, `for (;;) compensate({ tool: "s:t" });`],
  ["timers", 3, `for (;;) setTimeout(() => {});`],
])("passing %s of %i cannot be caught: %s", async (key, limit, body) => {
  const turn = await turnOf(`try { ${body} } catch { mcp.s.caught(); }`, { limits: { [key]: limit } });
  expect([turn.fatal, turn.outcome]).toEqual([passing(key, limit), undefined]);
  expect(JSON.stringify(turn.requests)).not.toContain("caught");
  expect(await valueOf(`return 1;`)).toBe(1);
});

test("a value at a limit passes, and one over it does not", async () => {
  const limits = { valueBytes: 20, nestingDepth: 4 };
  expect(await valueOf(`return "é".repeat(9);`, { limits })).toHaveLength(9);
  expect((await turnOf(`return "é".repeat(9) + "x";`, { limits })).fatal).toEqual(passing("valueBytes", 20));
  expect(await valueOf(`return ${nested(4)};`, { limits })).toEqual([[[[0]]]]);
  expect((await turnOf(`return ${nested(5)};`, { limits })).fatal).toEqual(passing("nestingDepth", 4));
});

test("a tool's result counts as a value", async () => {
  const { answer } = await start(`await mcp.s.t(); await mcp.s.t();`, { limits: { valueBytes: 20 } });
  expect((await answer("1", "x".repeat(18))).fatal).toBeUndefined();
  expect((await answer("2", "x".repeat(19))).fatal).toEqual(passing("valueBytes", 20));
});

test("a value of nearly the default limit goes in and out under the default memory", async () => {
  const { answer } = await start(`return await mcp.s.t();`);
  const { outcome } = await answer("1", "x".repeat(30_000_000));
  expect(outcome?.kind === "value" && (outcome.value as string).length).toBe(30_000_000);
});

test("CPU time adds up over turns", async () => {
  const body = `for (let sum = 0; ; await mcp.s.t({ sum })) for (let i = 0; i < 1e6; i++) sum += i % 7;`;
  const { first, answer } = await start(body, { limits: { cpuMs: 200 } });
  let [turn, calls] = [first, 0];
  while (!turn.fatal) turn = await answer(String(++calls), null);
  expect(turn.fatal).toEqual(passing("cpuMs", 200));
  expect(calls).toBeGreaterThan(1);
});

test("a turn that is cut short keeps its logs and undos, and makes no call", async () => {
  const body = `console.log("before"); compensate({ tool: "s:undo" }); mcp.s.t(); for (;;);`;
  const { logs, requests } = await turnOf(body, { limits: { cpuMs: 100 } });
  expect([logs, requests]).toEqual([["before"], [{ kind: "undo", id: "1", tool: "s:undo", args: {} }]]);
});

test("endless loops stall no other run, and end when their guests are closed", async () => {
  const limits = { cpuMs: 600_000 };
  const loops = await Promise.all([1, 2, 3, 4].map(() => start(`await mcp.s.t(); for (;;);`, { limits })));
  const turns = Promise.allSettled(loops.map(({ answer }) => answer("1", null)));
  expect(await valueOf(`return 1;`)).toBe(1);
  for (const { guest } of loops) guest.close();
  expect((await turns).map(({ status }) => status)).toEqual(Array(4).fill("rejected"));
});

test("a resizable buffer, which the memory limit would miss, is refused", async () => {
  const { outcome } = await turnOf(`new (new Uint8Array().buffer.constructor)(8, { maxByteLength: 1e9 });`);
  expect(outcome).toMatchObject({
    error: { name: "TypeError", message: expect.stringContaining("resizable") },
  });
});
