import { aPlan, APPROVER, opened, requested, story } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { callStatusesOf, foldRun } from "./index.ts";

const ERROR = { name: "ToolError", message: "no" };
const FAILS = { type: "run.concluded", outcome: { status: "failed", error: ERROR } };
const ENDS = { type: "run.ended", counts: {} };
const sent = (call) => ({ type: "call.sent", call });
const gave = (call, value = null) => ({ type: "call.settled", call, outcome: { kind: "value", value } });
const threw = (call, from) => ({
  type: "call.settled",
  call,
  outcome: { kind: "error", error: ERROR },
  from,
});
const command = (type) => ({ type: "command.accepted", id: type, command: { type }, by: APPROVER });
const answered = (action) => ({ type: "decision.resolved", decision: "d", answer: { action }, by: APPROVER });
const statuses = (events, plan) => Object.fromEntries(callStatusesOf(foldRun(story(events.flat(), plan))));

const asked = [requested("1"), opened("d", "approval", ["1"])];
const read = requested("1", { effect: "read", verdict: "allow" });

test.each([
  ["held", "waits for approval", [asked]],
  ["held", "was approved during a pause", [asked, command("pause"), answered("approve")]],
  ["never_sent", "was then aborted", [asked, command("pause"), answered("approve"), command("abort")]],
  ["never_sent", "was rejected", [asked, answered("reject")]],
  ["never_sent", "was denied", [requested("1"), threw("1", "policy")]],
  ["never_sent", "found its server down", [requested("1"), sent("1"), threw("1", "unsent")]],
  ["sent", "is in flight during an abort", [requested("1"), sent("1"), command("abort")]],
  ["made", "finished during an abort", [requested("1"), sent("1"), command("abort"), gave("1"), ENDS]],
  ["failed", "gave an error", [requested("1"), sent("1"), threw("1")]],
  ["in_doubt", "timed out", [requested("1"), sent("1"), { type: "call.doubted", call: "1", reason: "" }]],
  ["sent", "is a read in flight", [read]],
  ["dropped", "is a read that the run did not wait for", [read, FAILS]],
])("a call is %s if it %s", (status, _what, events) => {
  expect(statuses(events)).toEqual({ 1: status });
});

const write = (call, args, result, rest) => [
  requested(call, { tool: "lab:append", args, ...rest }),
  sent(call),
  result === ERROR ? threw(call) : gave(call, result),
];
const undo = (call, args, rest) => ({
  type: "undo.registered",
  call,
  signature: call,
  tool: "lab:delete",
  args,
  ...rest,
});

/** The writes' statuses after the run has failed and run its undos. `ends` has those that did not succeed. */
function afterUndos(events, ends = {}, plan = undefined) {
  const undos = events.flat().filter(({ type }) => type === "undo.registered");
  const runs = undos.toReversed().flatMap(({ call, tool, args }) => {
    const id = `undo-${call}`;
    return [requested(id, { tool, args, origin: "undo" }), sent(id), (ends[call] ?? gave)(id)];
  });
  const all = Object.entries(statuses([...events, FAILS, runs, ENDS], plan));
  return all.flatMap(([id, status]) => (id.startsWith("undo-") ? [] : status)).join(" ");
}

describe("compensate", () => {
  const [a, b] = [{ key: "a" }, { key: "b" }];

  test.each([
    ["after its write", [write("1", a), write("2", b), undo("u", b)], "made undone"],
    ["before its write", [write("1", a), undo("u", b), write("2", b)], "made undone"],
    ["before a write that failed", [write("1", a), undo("u", b), write("2", b, ERROR)], "made failed"],
    [
      "by an id in a result",
      [write("1", {}, { id: 7 }), write("2", {}, 8), undo("u", { id: 8 })],
      "made undone",
    ],
    ["of a list", [write("1", a), write("2", b), undo("u", { keys: ["a", "b"] })], "undone undone"],
    ["of a retried write", [write("1", a, ERROR), write("2", a), undo("u", a)], "failed undone"],
    ["once for each write", [write("1", a), undo("u", a), write("2", a), undo("v", a)], "undone undone"],
    ["once for two writes", [write("1", a), write("2", a), undo("u", a)], "perhaps_undone perhaps_undone"],
    ["of a thing changed later", [write("1", a), undo("u", a), write("2", a)], "undone perhaps_undone"],
    ["with no identifier", [write("1", a), undo("u", {}), write("2", b)], "undone made"],
    ["with none, before each", [undo("u", {}), write("1", a), undo("v", {}), write("2", b)], "undone undone"],
    ["with none, of two", [write("1", a), write("2", b), undo("u", {})], "perhaps_undone perhaps_undone"],
    ["of another thing", [write("1", a), undo("u", b)], "perhaps_undone"],
    ["on another server", [write("1", a), undo("u", a, { tool: "mail:send" })], "perhaps_undone"],
    [
      "in a shared channel",
      [
        write("1", { channel: "c" }, { ts: 1.5 }),
        write("2", { channel: "c" }, { ts: 2.5 }),
        undo("u", { channel: "c", ts: 1.5 }),
      ],
      "undone made",
    ],
  ])("%s", (_name, events, expected) => {
    expect(afterUndos(events)).toBe(expected);
  });

  test("thousands that share only a project with every write are told apart by their places", () => {
    const events = Array.from({ length: 2000 }, (_, n) => [
      ...write(`w${n}`, { project_id: "p" }),
      undo(`u${n}`, { project_id: "p", note_id: n }),
    ]);
    expect(new Set(afterUndos(events).split(" "))).toEqual(new Set(["undone"]));
  });

  test("an undo that failed undid nothing, and one in doubt may have", () => {
    const events = [write("1", a), undo("u", a), write("2", b), undo("v", b)];
    const doubted = (call) => ({ type: "call.doubted", call, reason: "" });
    expect(afterUndos(events, { u: threw, v: doubted })).toBe("made perhaps_undone");
  });
});

test.each([
  ["names its step", (step) => ({ step })],
  ["is of format 1", () => ({})],
])("a task's undo is for that task alone, when its entry %s", (_name, stepField) => {
  const task = (id) => ({ id, tool: "lab:append", undo: { tool: "lab:delete" } });
  const plan = aPlan([task("a"), task("b"), { id: "c", tool: "lab:append" }]);
  const ended = (step) => ({ type: "step.ended", step, outcome: { kind: "value", value: null } });
  const events = [
    ...["a", "b", "c"].map((step, index) => write(`${index}`, { key: "k" }, null, { step })),
    [ended("c"), ended("b"), ended("a")],
    [undo("u", { key: "k" }, stepField("b")), undo("v", { key: "k" }, stepField("a"))],
  ];
  expect(afterUndos(events, { v: threw }, plan)).toBe("made undone made");
});
