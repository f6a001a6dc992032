import { expect, test } from "vitest";
import { drive, NOW, value } from "../../fixtures/driver.ts";

const { start, valueOf } = drive();

test("every way to read the clock gives the input's time, in UTC and US English", async () => {
  const result = await valueOf(`
    const format = new Intl.DateTimeFormat();
    return [Date.now(), +new Date(), +new (new Date(0).constructor)(), +new (class extends Date {})(), Date(),
      format.format(), format.formatToParts().at(-1).value, format.resolvedOptions().timeZone, (1234.5).toLocaleString()];`);
  const text = "Wed Jan 02 2030 03:04:05 GMT+0000 (Coordinated Universal Time)";
  expect(result).toEqual([NOW, NOW, NOW, NOW, text, "1/2/2030", "2030", "UTC", "1,234.5"]);
});

test("the clock follows the inputs, and never goes back", async () => {
  const { give } = await start(
    `await mcp.s.t(); const a = Date.now(); await mcp.s.t(); return [a, Date.now()];`,
  );
  await give({ kind: "settle", id: "1", outcome: value(null), now: NOW + 50 });
  const { outcome } = await give({ kind: "settle", id: "2", outcome: value(null), now: NOW + 20 });
  expect(outcome).toEqual(value([NOW + 50, NOW + 50]));
});

test("a busy wait ends, after the same number of reads each time", async () => {
  const body = `const end = Date.now() + 30; let reads = 0; while (Date.now() < end) reads++; return reads;`;
  const reads = await valueOf(body);
  expect(reads).toBeGreaterThan(30);
  expect(await valueOf(body)).toBe(reads);
});

test("the seed alone decides what is random", async () => {
  const body = `return [Math.random(), crypto.randomUUID()];`;
  const drawn = await valueOf(body, { seed: "a" });
  expect(await valueOf(body, { seed: "a" })).toEqual(drawn);
  expect(await valueOf(body, { seed: "b" })).not.toEqual(drawn);
});

test("random numbers are spread evenly, and UUIDs are distinct and of version 4", async () => {
  const [tenths, uuids] = (await valueOf(`
    const tenths = Array(10).fill(0);
    for (let i = 0; i < 100_000; i++) tenths[Math.floor(Math.random() * 10)]++;
    return [tenths, Array.from({ length: 500 }, () => crypto.randomUUID())];`)) as [number[], string[]];
  expect(tenths.map((count) => Math.round(count / 1000))).toEqual(Array(10).fill(10));
  const wellFormed = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
  expect(new Set(uuids.filter((uuid) => wellFormed.test(uuid))).size).toBe(500);
});

test("nothing of the host, of real time or of the garbage collector is in scope", async () => {
  const names = `process require fetch provide WeakRef FinalizationRegistry SharedArrayBuffer
    Atomics WebAssembly Temporal`.split(/\s+/);
  const body = `console.log({}); new URL("a:b"); return args.filter((name) => eval("typeof " + name) !== "undefined");`;
  expect(await valueOf(body, { args: names })).toEqual([]);
  expect(await valueOf(`return await import("node:fs").then(() => "loaded", () => "refused");`)).toBe(
    "refused",
  );
});

test("a run finds nothing left by an earlier one", async () => {
  const body = `
    const found = [typeof left, typeof [].left, typeof URL.left, state.context.left];
    globalThis.left = Array.prototype.left = URL.left = state.context.left = 1;
    return found;`;
  for (let run = 0; run < 4; run++)
    expect(await valueOf(body)).toEqual(["undefined", "undefined", "undefined", null]);
});
