import { withoutStyles } from "@reprise/util/styled-text";
import { expect, test } from "vitest";
import {
  approveAll,
  bodyLines,
  countApproved,
  leadLines,
  numberRanges,
  parseDiff,
  pickCalls,
  reviewOf,
} from "./index.ts";

const call = (id, args, rest = {}) => ({ id, tool: "fs:write", args, effect: "write", gated: true, ...rest });
const previewOf = (rest) => ({ id: "p", calls: [], own: [], others: [], undos: [], complete: true, ...rest });
const reviewing = (decision, preview?) =>
  reviewOf(
    { run: "r", decision: { id: "d1", kind: "approval", audience: "person", expiresAt: 0, ...decision } },
    preview && previewOf(preview),
  );
const textOf = (review) => [...leadLines(review), ...bodyLines(review, {})].map(withoutStyles).join("\n");
const changed = (diff) => ({ changes: [{ tool: "fs:read", args: {}, diff, replaces: ["content"] }] });

test("short arguments come first, text is text, and nothing is hidden", () => {
  const review = reviewing({ calls: [call("1", { content: "a\r\nb\u202e", "pa\nth": "x\u200b" })] });
  expect(textOf(review)).toBe(
    'Run r\nfs:write\n  pa\\nth: "x\\u200b"\n  content:\n    │ a\\u000d\n    │ b\\u202e',
  );
});

test("a diff stands for its payload, unless it is cut or its read has since changed", () => {
  const own = call("1", { content: "payload" });
  const showsPayload = (diff, decision = {}) =>
    textOf(reviewing({ calls: [own], ...decision }, { own: [{ ...own, ...changed(diff) }] })).includes(
      "payload",
    );
  expect([
    showsPayload("-a\n+b"),
    showsPayload("-a\n… (9 more characters)"),
    showsPayload("-a\n+b", changed("+c")),
  ]).toEqual([false, true, true]);
});

test("the word that changed is picked out", () => {
  const marked = parseDiff(" x\n-a old(1)\n+a new(1)\n…\n+more").map(({ kind, parts }) => [
    kind,
    ...parts.filter((part) => part.isChanged).map((part) => part.text),
  ]);
  expect(marked).toEqual([["same"], ["removed", "old"], ["added", "new"], ["gap"], ["added"]]);
});

test("a value from a result names its call by number, and a literal cannot pass for one", () => {
  const references = [{ at: ["ids", "0"], text: ["#", { call: "7", path: ["id"] }] }];
  const later = call("9", { ids: ["#‹result of call 7: id›"], fake: "‹result of call 1›" }, { references });
  expect(textOf(reviewing({ calls: [call("7", {})] }, { calls: [later] }))).toContain(
    'ids: ["#‹result of call 1: id›"]  (filled in once call 1 is made)\n  fake: "‹result of call 1›"',
  );
});

test("approving all counts only what it covers, and the rest is said", () => {
  const review = reviewing(
    { calls: [call("1", {})] },
    {
      calls: [call("3", {}), call("5", {}, { asksAgain: "Unknown." }), call("7", {})],
      others: [call("8", { path: "log" }, { gated: false })],
      incomplete: { reason: "question", message: "It asks." },
    },
  );
  expect([review.summary, countApproved(review), countApproved(review, ["7"])]).toEqual([
    "4 × fs:write",
    3,
    2,
  ]);
  expect(approveAll(review, ["7"])).toEqual({ action: "approve", preview: "p", leaveOut: ["7"] });
  expect(textOf(review)).toMatch(
    /ask again. Unknown.*1 call without asking.*5\. fs:write log.*incomplete.*It asks/s,
  );
});

test("calls are chosen by numbers and ranges, and a slip is refused", () => {
  const calls = ["2", "3", "4", "6"].map((number) => ({ number }));
  expect(numberRanges(pickCalls("2 - 3,6 6", calls))).toBe("2-3, 6");
  for (const typed of ["1", "4-6", "3-2", "two", "2.5"])
    expect(() => pickCalls(typed, calls)).toThrow("from 2-4, 6");
});
