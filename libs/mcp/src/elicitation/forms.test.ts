import { isSpecType } from "@modelcontextprotocol/server";
import { reviewOf } from "@reprise/review";
import { expect, test } from "vitest";
import { FORM_CHARS_MAX } from "./form-message.ts";
import { answerFrom, formOf } from "./forms.ts";

async function formFor(content, following?) {
  const decision = { id: "d1", audience: "person", expiresAt: 0, ...content };
  const calls = following?.map((args, index) => ({ id: `c${index + 2}`, tool: "mail:send", args }));
  const preview = calls && { id: "p", calls, own: [], others: [], undos: [], complete: true };
  const { request, offered } = await formOf(reviewOf({ run: "r", decision }, preview), async () => "LINK");
  expect(isSpecType.ElicitRequestFormParams(request)).toBe(true);
  return {
    request,
    choices: request.requestedSchema.properties.decision?.enum,
    answerFrom: (result) => answerFrom(decision, offered, result),
    enter: (entered) => answerFrom(decision, offered, { action: "accept", content: entered }),
  };
}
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
])("%j, given %j", async (decision, content, answer) => {
  expect((await formFor(decision)).enter(content)).toEqual(answer);
});

test("nothing is offered that would not stop a rule from asking", async () => {
  const calls = [{ id: "c1", tool: "mail:send", args: {}, askedByRule: true }];
  const { request, choices } = await formFor({ kind: "approval", calls });
  expect(choices).toEqual(["approve", "reject"]);
  expect(request.requestedSchema.properties).not.toHaveProperty("grant");
});

test("declining to judge a write in doubt does not fail its run", async () => {
  expect((await formFor(calling({}, "in_doubt"))).answerFrom({ action: "decline" })).toBeUndefined();
});

test("nothing in the arguments is hidden from the person", async () => {
  const { request } = await formFor({
    ...calling({ to: "a\u202Eb\u200B" }),
    reason: "It has changed.",
    upcoming: [{ tool: "mail:delete" }],
  });
  expect(request.message).toContain(
    'It has changed.\n\nmail:send\n  to: "a\\u202eb\\u200b"\n\nStill to come: mail:delete',
  );
});

test("all can be approved, or the first alone, or all but some", async () => {
  const { choices, enter } = await formFor(calling({}), [{}, {}]);
  expect(choices.slice(0, 3)).toEqual(["approve all 3", "approve only the first", "reject"]);
  expect(enter({ decision: choices[1] })).toEqual({ action: "approve" });
  expect(enter({ decision: choices[0], leaveOut: "3" })).toEqual({
    action: "approve",
    preview: "p",
    leaveOut: ["c3"],
  });
  expect(() => enter({ decision: choices[0], leaveOut: "4" })).toThrow("from 1-3");
  expect(() => enter({ decision: "always allow", leaveOut: "3" })).toThrow("only with");
});

test("some of a decision's own calls can be left out, with or without a preview", async () => {
  const calls = ["a", "b"].map((id) => ({ id, tool: "mail:send", args: {} }));
  const alone = await formFor({ kind: "approval", calls });
  expect(alone.enter({ decision: "approve" })).toEqual({ action: "approve" });
  expect(alone.enter({ decision: "approve", leaveOut: "2" })).toEqual({ action: "approve", leaveOut: ["b"] });
  expect(() => alone.enter({ decision: "approve", leaveOut: "1-2" })).toThrow("every call");
  const { choices, enter } = await formFor({ kind: "approval", calls }, [{}]);
  expect(enter({ decision: choices[0], leaveOut: "1, 3" }).leaveOut).toEqual(["a", "c2"]);
  expect(() => enter({ decision: choices[1], leaveOut: "1" })).toThrow("only with");
});

test("calls for which there is no room are named, and are not approved", async () => {
  const { request, choices, enter } = await formFor(calling({}), [{ body: "x".repeat(FORM_CHARS_MAX) }, {}]);
  expect(request.message).toMatch(/Not shown: 1 call, 2 .*LINK$/s);
  expect([choices[0], enter({ decision: choices[0] }).leaveOut]).toEqual(["approve the 2 shown", ["c2"]]);
  const many = await formFor(
    calling({}),
    Array.from({ length: 1000 }, (_, n) => ({ to: `${n}`.repeat(90) })),
  );
  expect(many.request.message.length).toBeLessThan(FORM_CHARS_MAX);
});

test("a summary says that it is one, and can approve nothing", async () => {
  const form = await formFor(calling({ body: "x".repeat(FORM_CHARS_MAX) }), [{}]);
  expect(form.request.message).toMatch(/only a summary.*LINK$/s);
  expect([form.enter({ decision: "approve" }), form.answerFrom({ action: "decline" })]).toEqual([
    undefined,
    undefined,
  ]);
});
