import { describe, expect, test } from "vitest";
import { drive, value } from "../../fixtures/driver.ts";
import { programPlan } from "../../fixtures/plans.ts";
import type { Turn } from "../../index.ts";

const { start, turnOf } = drive();
const LAYERS = [["a", "b"], ["c"], ["d"]];

const tasksOf = ({ progress }: Turn) => progress.map((entry) => entry.kind === "task" && entry.task);

test("tasks, nodes and counts are reported in the turn in which they happen", async () => {
  const body = `
    hooks.enter(0); hooks.enter(0); hooks.counts[0] += 2; hooks.enter(1);
    hooks.site(1); const first = mcp.s.t(); mcp.s.t(); await first;
    hooks.enter(1); hooks.counts[0]++; hooks.counts[2]++;`;
  const { first, answer } = await start(programPlan(body, LAYERS));
  expect([tasksOf(first), first.counts]).toEqual([["a", "b"], { n0: 2 }]);
  expect(first.requests.map(({ node }) => node)).toEqual(["n1", undefined]);
  const times = [
    ...first.progress.map((entry) => (entry.kind === "task" ? entry.offsetMs : NaN)),
    first.elapsedMs,
  ];
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  const second = await answer("1", null);
  expect([tasksOf(second), second.counts]).toEqual([["b"], { n0: 1, n2: 1 }]);
});

describe("holding", () => {
  const plan = programPlan(
    `hooks.enter(0); Promise.resolve().then(() => console.log("microtask"));
    hooks.enter(1); console.log("layer 0");
    hooks.enter(2); console.log("layer 1", state.context.note); await mcp.s.t();
    hooks.enter(0); hooks.enter(3); return 1;`,
    LAYERS,
  );

  test("stops once before each layer, and lets no other code run", async () => {
    const { first, give, answer } = await start(plan, { holdAtLayers: true });
    expect([first.heldAt, tasksOf(first)]).toEqual([0, []]);
    expect(await give({ kind: "proceed" })).toMatchObject({ heldAt: 1, logs: ["layer 0"] });
    await expect(answer("1", null)).rejects.toThrow("held");
    const state = { messages: [], context: { note: "new" } };
    expect(await give({ kind: "state", state })).toMatchObject({ heldAt: 1, logs: [] });
    expect((await give({ kind: "proceed" })).logs).toEqual(["layer 1 new", "microtask"]);
    expect((await answer("1", null)).heldAt).toBe(2);
    expect((await give({ kind: "proceed" })).outcome).toEqual(value(1));
  });

  test("can be asked for once, in mid-run", async () => {
    const body = `hooks.enter(0); await mcp.s.t(); hooks.enter(1); hooks.enter(2); hooks.enter(3); return 1;`;
    const { give, answer } = await start(programPlan(body, LAYERS));
    expect((await give({ kind: "hold" })).heldAt).toBeUndefined();
    expect((await answer("1", null)).heldAt).toBe(1);
    expect((await give({ kind: "proceed" })).outcome).toEqual(value(1));
  });
});

describe("reading ahead", () => {
  test("a hint takes no id", async () => {
    const { requests } = await turnOf(
      `hooks.readAhead(["s", "t"], { a: [1, { b: null }], c: undefined }); mcp.s.u();`,
    );
    expect(requests).toMatchObject([
      { kind: "read_ahead", path: ["s", "t"], args: { a: [1, { b: null }] } },
      { id: "1" },
    ]);
  });

  test.each([
    `{ get a() { ran(); } }`,
    `{ a: { toJSON: ran } }`,
    `{ a: new Proxy({}, { getPrototypeOf: ran, getOwnPropertyDescriptor: ran, ownKeys: ran }) }`,
    `{ a: Proxy.revocable([], { get: ran, getOwnPropertyDescriptor: ran }).proxy }`,
    `{ a: new Date(0) }`,
    `{ a: [, 1] }`,
    `{ a: new Set([1]) }`,
    `((BigInt.prototype.toJSON = ran), { a: 1n })`,
    `[]`,
    `((loop) => (loop.self = loop))({})`,
  ])("%s drops its hint and the rest of the turn's, and runs no code", async (args) => {
    const { first, answer } = await start(`
      const ran = () => console.log("ran");
      hooks.readAhead(["s", "before"], {}); hooks.readAhead(["s", "odd"], ${args}); hooks.readAhead(["s", "after"], {});
      await mcp.s.t();
      hooks.readAhead(["s", "next"], {});`);
    expect([first.logs, first.requests]).toMatchObject([[], [{ path: ["s", "before"] }, { kind: "call" }]]);
    expect((await answer("1", null)).requests).toMatchObject([{ path: ["s", "next"] }]);
  });
});
