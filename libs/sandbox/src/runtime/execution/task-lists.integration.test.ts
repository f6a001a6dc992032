import { describe, expect, test } from "vitest";
import { drive, value } from "../../fixtures/driver.ts";
import { type HandWrittenStep, stepsPlan } from "../../fixtures/plans.ts";
import type { Turn } from "../../index.ts";

const { start, turnOf, valueOf } = drive();

const calling = (id: string, ...dependsOn: string[]): HandWrittenStep => ({
  id,
  dependsOn,
  run: `return await mcp.s.t(deps);`,
});
const callers = ({ requests }: Turn) => requests.map(({ step }) => step);
const endings = ({ progress }: Turn) =>
  Object.fromEntries(
    progress.flatMap((entry) => (entry.kind === "step_ended" ? [[entry.step, entry.outcome.kind]] : [])),
  );

test("independent steps run together, and each starts when its dependencies have ended", async () => {
  const { first, answer } = await start(stepsPlan([calling("c", "a"), calling("a"), calling("b")]));
  expect(callers(first)).toEqual(["a", "b"]);
  const second = await answer("1", "A");
  expect(second.requests).toMatchObject([{ step: "c", args: { a: "A" } }]);
  expect(second.progress).toMatchObject([
    { kind: "step_ended", step: "a", outcome: value("A") },
    { kind: "step_started", step: "c" },
    { kind: "task", task: "c" },
  ]);
  await answer("3", "C");
  expect(JSON.stringify((await answer("2", "B")).outcome)).toBe(
    JSON.stringify(value({ c: "C", a: "A", b: "B" })),
  );
});

test("without `parallel` they run one at a time, in list order", async () => {
  const plan = stepsPlan([calling("c", "a"), calling("a"), calling("b")]);
  const { first, answer } = await start(plan, { parallel: false });
  expect([first, await answer("1", 1), await answer("2", 2)].map(callers)).toEqual([["a"], ["c"], ["b"]]);
});

test("each step has its own copy of a dependency's value, whatever the id", async () => {
  const plan = stepsPlan([
    { id: "__proto__", run: `return [1];` },
    { id: "b", dependsOn: ["__proto__"], when: `deps.__proto__.pop()`, run: `return deps.__proto__.pop();` },
    { id: "c", dependsOn: ["__proto__", "b"], run: `return deps;` },
  ]);
  expect(JSON.stringify(await valueOf(plan))).toBe(`{"__proto__":[1],"b":1,"c":{"__proto__":[1],"b":1}}`);
});

test("a false `when` skips a step and all that depends on it", async () => {
  const turn = await turnOf(
    stepsPlan([{ ...calling("a"), when: "0" }, calling("b", "a"), { id: "c", run: `` }]),
  );
  expect([endings(turn), turn.outcome]).toEqual([
    { a: "skipped", b: "skipped", c: "value" },
    value({ c: null }),
  ]);
});

test("after a failure the others still run, and the first failure in list order is the outcome", async () => {
  const { first, answer } = await start(
    stepsPlan([
      { id: "slow", run: `await mcp.s.t();\nthrow new Error("slow");` },
      { id: "fast", when: `deps.none.x`, run: `` },
      calling("after", "fast"),
      { id: "fine", run: `return 1;` },
    ]),
  );
  expect([endings(first), first.outcome]).toEqual([
    { fast: "error", after: "skipped", fine: "value" },
    undefined,
  ]);
  expect((await answer("1", null)).outcome).toMatchObject({
    error: { message: "slow", task: "slow", line: 2 },
  });
});

test("an empty list and a very long one both end", async () => {
  expect(await valueOf(stepsPlan([]))).toEqual({});
  const chain = Array.from({ length: 2000 }, (_, at) => ({
    id: `s${at}`,
    dependsOn: at === 0 ? [] : [`s${at - 1}`],
    run: `return (deps["s${at - 1}"] ?? 0) + 1;`,
  }));
  expect(await valueOf(stepsPlan(chain))).toMatchObject({ s1999: 2000 });
});

test("a revision replaces only the steps that have not started", async () => {
  const { give, answer } = await start(stepsPlan([calling("a"), calling("b", "a"), calling("gone", "a")]));
  const plan = stepsPlan([
    { id: "a", run: `return "too late";` },
    { id: "b", dependsOn: ["a"], run: `return deps.a + "!";` },
    { id: "new", run: `return 1;` },
    calling("orphan", "gone"),
  ]);
  expect(endings(await give({ kind: "revise", plan }))).toEqual({ new: "value", orphan: "skipped" });
  expect((await answer("1", "A")).outcome).toEqual(value({ a: "A", b: "A!", new: 1 }));
});

describe("layer by layer", () => {
  const [a, b] = [calling("a"), calling("b")];
  const c = { id: "c", dependsOn: ["a"], when: `console.log("when") ?? true`, run: `return "old";` };

  async function heldAtSecondLayer() {
    const started = await start(stepsPlan([a, b, c], [["a", "b"], ["c"]]), { holdAtLayers: true });
    expect([started.first.heldAt, callers(started.first)]).toEqual([0, []]);
    expect(callers(await started.give({ kind: "proceed" }))).toEqual(["a", "b"]);
    expect((await started.answer("1", 1)).heldAt).toBeUndefined();
    expect(await started.answer("2", 2)).toMatchObject({ heldAt: 1, logs: [] });
    return started;
  }

  test("a layer waits for all earlier ones, and the hold comes before its `when`", async () => {
    const { give } = await heldAtSecondLayer();
    expect(await give({ kind: "proceed" })).toMatchObject({
      logs: ["when"],
      outcome: value({ a: 1, b: 2, c: "old" }),
    });
  });

  test("a revision during the hold takes effect for that layer, after what it puts in earlier ones", async () => {
    const { give, answer } = await heldAtSecondLayer();
    const plan = stepsPlan([a, b, { ...c, run: `return "new";` }, calling("d")], [["a", "b", "d"], ["c"]]);
    expect(await give({ kind: "revise", plan })).toMatchObject({ heldAt: 1, requests: [] });
    expect(await give({ kind: "proceed" })).toMatchObject({ requests: [{ step: "d" }], logs: [] });
    expect((await answer("3", 3)).outcome).toEqual(value({ a: 1, b: 2, c: "new", d: 3 }));
  });
});
