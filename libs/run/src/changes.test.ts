import { approverWords, changes, changesSummary, undoWarning } from "@reprise/contracts";
import { APPROVER, opened, requested, story } from "@reprise/testing";
import { expect, test } from "vitest";
import { changesOf, foldRun, targetOf } from "./index.ts";

const ERROR = { name: "ToolError", message: "no" };
const FAILS = { type: "run.concluded", outcome: { status: "failed", error: ERROR } };
const ALLOWED = { verdict: "allow" };
const leaves = (call, outcome = { kind: "value", value: null }) => [
  { type: "call.sent", call },
  { type: "call.settled", call, outcome },
];
const changesAfter = (...events) => changesOf(foldRun(story(events.flat(2))));

test("a run that only reads has no changes", () => {
  expect(changesAfter(requested("1", { effect: "read" }))).toBeUndefined();
});

test("each write says who or what let it go", () => {
  const { writes } = changesAfter(
    [requested("1"), opened("d", "approval", ["1"])],
    { type: "decision.resolved", decision: "d", answer: { action: "approve" }, by: APPROVER },
    { type: "preview.approved", decision: "d", preview: "p", calls: [] },
    [requested("2"), { type: "call.matched", call: "2", decision: "d", expected: "e", covered: true }],
    requested("3", { granted: true }),
    requested("4", { ...ALLOWED, rule: { source: "file", number: 1, when: "args.to == '4'" } }),
    requested("5", ALLOWED),
    [..."12345"].map((call) => leaves(call)),
  );
  expect(writes.calls.map(({ approver }) => approverWords(approver))).toEqual([
    "approved by approver-key",
    "approved by approver-key in a preview",
    "under a grant",
    "allowed by the rule args.to == '4'",
    "allowed by policy",
  ]);
});

test("a long list is cut, counts every write and keeps the one that failed", () => {
  const all = Array.from({ length: 300 }, (_, id) => [
    requested(`${id}`, ALLOWED),
    ...leaves(`${id}`, id === 177 ? { kind: "error", error: ERROR } : undefined),
  ]);
  const { writes } = changes.parse(changesAfter(all));
  expect(writes).toMatchObject({ total: 300, counts: { made: 299, failed: 1 }, calls: { length: 50 } });
  expect(writes.calls.at(-1)).toMatchObject({ call: "177", status: "failed", reason: "no" });
});

test.each([
  [leaves("undo-u"), undefined],
  [
    leaves("undo-u", { kind: "error", error: ERROR }),
    "1 undo failed, so some of this run's work still stands.",
  ],
  [
    [{ type: "call.doubted", call: "undo-u", reason: "" }],
    "1 undo is in doubt, so some of this run's work may still stand.",
  ],
])("an undo that does not succeed gives a warning (%#)", (end, warning) => {
  const undo = { type: "undo.registered", call: "u", signature: "u", tool: "crm:recall", args: { to: "1" } };
  const failed = [requested("1", ALLOWED), ...leaves("1"), undo, FAILS];
  expect(changesSummary(changesAfter(failed))).toBe("Writes: 1 made. Undos: 1 held.");
  expect(undoWarning(changesAfter(failed, requested("undo-u", { origin: "undo" }), end))).toBe(warning);
});

test.each([
  [{ content: "text", path: "./a.md" }, "./a.md"],
  [{ source: "a", destination: "b" }, "a, b"],
  [{ ids: [1, 2, 3, 4, 5] }, "1, 2, 3 and 2 more"],
  [{ channel: "general", text: "hi" }, "general"],
  [{}, ""],
])("the target of %j is %j", (args, target) => {
  expect(targetOf(args)).toBe(target);
});
