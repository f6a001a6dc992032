import { isSpecType } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { formOf } from "./forms.ts";

const formFor = (decision) => formOf("r", { id: "d1", audience: "person", expiresAt: 0, ...decision });
const calling = (args, kind = "approval") => ({ kind, calls: [{ id: "c1", tool: "mail:send", args }] });
const elicitor = (rest) => ({ kind: "question", question: "Well?", ...rest });
const flat = { type: "object", properties: { age: { type: "integer" } }, required: ["age"] };

test.each([
  [calling({}), { decision: "approve", grant: 0, reason: "" }, { action: "approve" }],
  [calling({}), { decision: "always allow", grant: 3 }, { action: "approve", remember: "always_allow" }],
  [calling({}), { decision: "allow calls like this for good" }, undefined],
  [
    { ...calling({ to: "a" }), likeThis: [{ tool: "mail:send", when: 'args.to == "a"' }] },
    { decision: "allow calls like this for good" },
    { action: "approve", remember: "calls_like_this" },
  ],
  [calling({}), { decision: "it only reads" }, { action: "approve", remember: "read_only" }],
  [calling({}), { decision: "reject", reason: "No" }, { action: "reject", reason: "No" }],
  [calling({}), { decision: "retry" }, undefined],
  [calling({}, "in_doubt"), { decision: "retry" }, { action: "retry" }],
  [
    { kind: "checkpoint", layer: { index: 1, tasks: ["t"], results: { c1: 1 } } },
    { decision: "approve" },
    { action: "approve" },
  ],
  [elicitor({}), { answer: "12" }, { action: "answer", value: "12" }],
  [elicitor({}), {}, undefined],
  [elicitor({ choices: [1, "1", null] }), { answer: '"1"' }, { action: "answer", value: "1" }],
  [elicitor({ choices: [{ a: 1 }, null] }), { answer: "null" }, { action: "answer", value: null }],
  [elicitor({ schema: { type: "boolean" } }), { answer: false }, { action: "answer", value: false }],
  [elicitor({ schema: flat }), { age: 3 }, { action: "answer", value: { age: 3 } }],
  [
    elicitor({ schema: { type: "object", properties: { flat } } }),
    { answer: '{"flat":{}}' },
    { action: "answer", value: { flat: {} } },
  ],
])("%j, given %j", (decision, content, answer) => {
  const form = formFor(decision);
  expect(isSpecType.ElicitRequestFormParams(form.request)).toBe(true);
  expect(form.answerFrom({ action: "accept", content })).toEqual(answer);
});

test("declining to judge a write in doubt does not fail its run", () => {
  expect(formFor(calling({}, "in_doubt")).answerFrom({ action: "decline" })).toBeUndefined();
});

test("nothing in the arguments is hidden from the person", () => {
  const { message } = formFor({
    ...calling({ to: "a\u202Eb\u200B" }),
    reason: "It has changed.",
    upcoming: [{ tool: "mail:delete" }],
  }).request;
  expect(message).toContain(
    '"to": "a\\u{202e}b\\u{200b}"\n}\n\nIt has changed.\n\nStill to come: mail:delete',
  );
  expect(formFor(calling({ body: "x".repeat(20_000) }))).toBeUndefined();
});
