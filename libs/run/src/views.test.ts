import { runView, trace } from "@reprise/contracts";
import { aPlan, APPROVER, opened, requested, story } from "@reprise/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { foldRun, shorten, stateViewOf, traceOf, viewOf } from "./index.ts";

const value = (it) => ({ kind: "value", value: it });
const ERROR = { name: "ToolError", message: "no" };
const settled = (call, outcome, from) => ({ type: "call.settled", call, outcome, from });
const read = (call) => requested(call, { tool: "crm:find", effect: "read", verdict: "allow" });
const FAILS = [
  { type: "run.concluded", outcome: { status: "failed", error: ERROR } },
  { type: "run.ended", counts: { n1: 3, n3: 1 } },
];

test("a journal must begin with its submission", () => {
  expect(() => foldRun(story([]).slice(1))).toThrow("must begin with run.submitted");
});

test("a run that has failed and not yet ended keeps its status, and shows its error and how it will end", () => {
  const view = viewOf(foldRun(story(FAILS.slice(0, 1))));
  expect(view).toMatchObject({ status: "running", endsAs: "failed", error: ERROR });
  expect(viewOf(foldRun(story(FAILS))).endsAs).toBeUndefined();
});

test("a failed run shows the results it had, its undos and the writes that it never sent", () => {
  const undo = [requested("undo-9", { origin: "undo" }), settled("undo-9", { kind: "error", error: ERROR })];
  const view = viewOf(foldRun(story([read("1"), settled("1", value(7)), requested("2"), ...undo, ...FAILS])));
  expect(runView.parse(view)).toMatchObject({
    status: "failed",
    error: ERROR,
    results: [{ call: "1", tool: "crm:find", value: 7 }],
    unsentWrites: [{ id: "2", tool: "crm:send" }],
    undos: [{ id: "undo-9", error: ERROR }],
  });
});

test("a failed task list gives the values of the tasks that finished", () => {
  const plan = aPlan(["a", "b", "c", "d"].map((id) => ({ id, tool: `crm:${id}` })));
  const steps = [
    { type: "step.ended", step: "a", outcome: value(1) },
    { type: "step.ended", step: "b", outcome: { kind: "error", error: ERROR } },
    { type: "step.ended", step: "c", outcome: { kind: "skipped" } },
    { type: "step.started", step: "d" },
  ];
  const state = foldRun(story([...steps, ...FAILS], plan));
  expect([viewOf(state).result, traceOf(state).skipped]).toEqual([{ a: 1 }, ["crm:c"]]);
  expect(stateViewOf(state).tasks).toEqual([
    { id: "a", status: "finished", result: 1 },
    { id: "b", status: "failed", result: { error: ERROR } },
    { id: "c", status: "skipped" },
    { id: "d", status: "running" },
  ]);
});

test("a trace holds what ran, and tells how each call went", () => {
  const node = (id, tool) => ({ id, tool, kind: "operation", executable: true, nestingLevel: 0 });
  const logical = {
    nodes: [node("n1", "code:map"), node("n2", "code:sort"), node("n3", "code:join")],
    edges: ["n2", "n3"].map((to) => ({ from: "n1", to, kind: "data" })),
  };
  const failed = { kind: "error", error: ERROR };
  const events = [
    ...["1", "2", "3", "4", "5", "6"].map(read),
    requested("7"),
    { type: "call.sent", call: "7" },
    settled("1", value("small")),
    settled("2", value("x".repeat(40_000))),
    settled("3", failed),
    settled("4", failed, "rejection"),
    settled("5", failed, "policy"),
    { type: "reads.unused", reads: [{ tool: "crm:find", args: {} }] },
    ...[1, 2].flatMap((durationMs) => [
      { type: "task.started", task: "t1" },
      { type: "task.finished", task: "t1", durationMs },
    ]),
    { type: "task.started", task: "t2" },
  ];
  const state = foldRun(story([...events, ...FAILS], { ...aPlan(), logical }));
  const traced = trace.parse(traceOf(state));
  expect(traced).toMatchObject({
    executedPath: ["code:map", "code:join"],
    nodes: [{ count: 3 }, { count: 1 }],
    edges: [{ to: "n3" }],
    tasks: [
      { id: "t1", status: "finished", durationMs: 3 },
      { id: "t2", status: "unfinished" },
    ],
    unusedReads: [{ tool: "crm:find" }],
  });
  expect(traced.calls.map(({ status, result }) => [status, result])).toEqual([
    ["succeeded", "small"],
    ...["succeeded", "failed", "rejected", "denied", "unsent", "failed"].map((status) => [status, undefined]),
  ]);
  expect(stateViewOf(state).tasks.map(({ status }) => status)).toEqual(["finished", "running"]);
});

test("the state lists decisions with who made them", () => {
  const state = foldRun(
    story([
      ...["d1", "d2", "d3"].map((id) => opened(id, "approval", [])),
      { type: "decision.resolved", decision: "d1", answer: { action: "reject", reason: "no" }, by: APPROVER },
      { type: "decision.withdrawn", decision: "d2", reason: "gone" },
    ]),
  );
  expect(stateViewOf(state).decisions).toMatchObject([
    { id: "d1", status: "resolved", action: "reject", reason: "no", by: "approver-key", at: 6 },
    { id: "d2", status: "withdrawn", reason: "gone" },
    { id: "d3", status: "open" },
  ]);
});

test("only claims in a row that add nothing count as stalled", () => {
  const claim = { type: "run.claimed", epoch: 1, executor: "e", lease: "l" };
  expect(foldRun(story([claim, claim, read("1"), claim, claim, claim])).stalledClaims).toBe(3);
});

test("a shortened value is bounded, and a small one stays as it is", () => {
  const long = fc.nat(5000).map((length) => "x".repeat(length));
  const big = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 2 }), long), { maxLength: 40, size: "max" });
  fc.assert(
    fc.property(fc.oneof(big, fc.dictionary(fc.string(), big, { maxKeys: 3 })), (it) => {
      expect(JSON.stringify(shorten(it, 500)).length).toBeLessThan(3000);
      if (JSON.stringify(it).length < 60) expect(shorten(it, 500)).toEqual(it);
    }),
    { seed: 7, numRuns: 30 },
  );
});
