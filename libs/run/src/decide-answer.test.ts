import { AGENT, APPROVER, opened, requested, story } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { decideAnswer, decideExpiries, evolve, foldRun, nextDeadline, viewOf } from "./index.ts";

const NOW = 500;
const given = (...events) => foldRun(story(events));
const when = (state, answer, by = APPROVER, now = NOW) =>
  decideAnswer(state, { decision: "d1", answer, by }, now);
const after = (state, answer, by) => when(state, answer, by).events.reduce(evolve, state);
const refusal = (code, message) => ({
  kind: "refused",
  refusal: { code, message: expect.stringMatching(message) },
});

const gated = given(requested("1"), requested("2"), opened("d1", "approval", ["1", "2"]), {
  type: "run.waiting",
});

describe("an approval", () => {
  test("records who answered, when and why, and clears its calls", () => {
    const answer = { action: "approve", reason: "expected" };
    expect(when(gated, answer).events).toEqual([
      { type: "decision.resolved", at: NOW, decision: "d1", answer, by: APPROVER },
    ]);
    const state = after(gated, answer);
    expect([...state.calls.values()].map((call) => call.phase)).toEqual(["ready", "ready"]);
    expect([viewOf(gated).status, viewOf(state).status, viewOf(state).pending]).toEqual([
      "waiting",
      "running",
      [],
    ]);
  });

  test("a rejection becomes the program's error", () => {
    expect(after(gated, { action: "reject", reason: "wrong list" }).calls.get("1")).toMatchObject({
      phase: "decided",
      outcome: {
        error: { name: "PermissionError", message: "The call to crm:send was rejected: wrong list" },
      },
    });
  });

  test("may edit the arguments of every call", () => {
    const state = after(gated, { action: "approve", args: [{ to: "a" }, { to: "b" }] });
    expect([...state.calls.values()].map((call) => call.args)).toEqual([{ to: "a" }, { to: "b" }]);
  });

  test("a grant is used up call by call", () => {
    const granted = after(gated, { action: "approve", grant: 2 });
    const used = evolve(granted, { ...requested("3", { granted: true }), at: NOW });
    expect([granted.grants.first(), used.grants.first(), used.calls.get("3").phase]).toEqual([2, 1, "ready"]);
  });

  test("an agent is refused, even when a person has given the same answer", () => {
    for (const state of [gated, after(gated, { action: "approve" })]) {
      expect(when(state, { action: "approve" }, AGENT)).toEqual(refusal("forbidden", /agent cannot/));
    }
  });

  test("the same answer again is harmless, and another is refused", () => {
    const state = after(gated, { action: "approve" });
    expect(when(state, { action: "approve", reason: "again" })).toEqual({ kind: "accepted", events: [] });
    expect(when(state, { action: "reject" })).toEqual(refusal("already_decided", /approver-key .* approve/));
    expect(when(state, { action: "approve", grant: 5 })).toEqual(refusal("already_decided", /already/));
  });

  test.each([
    [{ action: "answer", value: 1 }, /takes approve or reject/],
    [{ action: "reject", grant: 1 }, /"grant" goes only with approving/],
    [{ action: "approve", args: [{}] }, /each of the 2 calls/],
    [{ action: "approve", value: { to: "x" } }, /give "args"/],
  ])("refuses %j", (answer, message) => {
    expect(when(gated, answer)).toEqual(refusal("invalid_answer", message));
  });

  test("one that is unknown or withdrawn cannot be answered", () => {
    expect(when(given(), { action: "approve" })).toEqual(refusal("not_found", /no decision "d1"/));
    const withdrawn = evolve(gated, {
      type: "decision.withdrawn",
      at: 9,
      decision: "d1",
      reason: "Too old.",
    });
    expect(when(withdrawn, { action: "approve" })).toEqual(refusal("already_decided", /withdrawn: Too old/));
  });

  test("expires to a rejection, whether or not that has been journalled yet", () => {
    expect(decideExpiries(gated, 999)).toEqual([]);
    const expired = decideExpiries(gated, 1000).reduce(evolve, gated);
    expect(expired.calls.get("1").outcome.error.message).toBe(
      "The call to crm:send expired before anyone decided.",
    );
    for (const state of [gated, expired]) {
      expect(when(state, { action: "approve" }, APPROVER, 1000)).toEqual(
        refusal("already_decided", /expired/),
      );
    }
  });
});

describe("a question", () => {
  const asking = (question) =>
    given(
      { type: "question.asked", call: "1", signature: "", audience: "agent", question },
      opened("d1", "question", [], { ...question, audience: "agent", askedBy: "1" }),
    );
  const age = { type: "object", properties: { age: { type: "integer" } }, required: ["age"] };

  test.each([
    [{}, "any text", 7, /must be text/],
    [{}, "", undefined, /needs a value/],
    [{ choices: ["a", { b: 1, c: 2 }] }, { c: 2, b: 1 }, "b", /one of "a", {"b":1,"c":2}/],
    [{ schema: { type: "boolean" } }, false, "yes", /answer must be boolean/],
    [{ schema: age }, { age: 3 }, { age: "3" }, /answer\.age must be/],
    [{ schema: { format: "email" } }, "ana@crm.example", "ana", /must match format "email"/],
    [{ schema: { pattern: "^a\\-b$" } }, "a-b", "ab", /must match pattern/],
  ])("with %j takes %j and refuses %j", (shape, good, bad, message) => {
    const state = asking({ question: "?", ...shape });
    expect(when(state, { action: "answer", value: bad }, AGENT)).toEqual(refusal("invalid_answer", message));
    const answered = after(state, { action: "answer", value: good }, AGENT);
    expect(answered.questions.get("1").outcome).toEqual({ kind: "value", value: good });
  });

  test("can be declined", () => {
    const { outcome } = after(asking({ question: "?" }), { action: "reject" }).questions.get("1");
    expect(outcome.error).toEqual({ name: "PermissionError", message: "The question was rejected." });
  });

  test("a pattern that backtracks for ever is given up on", () => {
    const state = asking({ question: "?", schema: { type: "string", pattern: "^(a+)+$" } });
    const answer = { action: "answer", value: `${"a".repeat(80)}!` };
    expect(when(state, answer)).toEqual(refusal("invalid_answer", /cannot be checked/));
  });
});

describe("a write in doubt", () => {
  const doubted = given(
    requested("1", { verdict: "allow" }),
    { type: "call.sent", call: "1" },
    { type: "call.doubted", call: "1", reason: "timed out" },
    opened("d1", "in_doubt", ["1"]),
  );

  test("is retried or resolved only as a person says", () => {
    expect(doubted.calls.get("1").phase).toBe("doubted");
    expect(after(doubted, { action: "retry" }).calls.get("1").phase).toBe("ready");
    expect(after(doubted, { action: "resolve", value: 5 }).calls.get("1").outcome).toEqual({
      kind: "value",
      value: 5,
    });
  });

  test("a rejection fails the run and gives the program nothing to catch", () => {
    const state = evolve(after(doubted, { action: "reject" }), { type: "run.ended", at: NOW, counts: {} });
    expect(state.calls.get("1").outcome).toBeUndefined();
    expect(viewOf(state)).toMatchObject({
      status: "failed",
      error: { name: "InDoubtError" },
      doubtfulWrites: [{ id: "1" }],
    });
  });
});

describe("a checkpoint", () => {
  const layer = { index: 2, tasks: [], results: {} };
  const guided = given(opened("d1", "checkpoint", [], { audience: "agent", layer }));

  test("opens its layer or aborts the run", () => {
    expect(after(guided, { action: "approve", confidence: 0.7 }, AGENT).approvedLayer).toBe(2);
    expect(after(guided, { action: "reject" }, AGENT).outcome.status).toBe("aborted");
  });

  test.each(["approve", "reject"])("goes to a person when the agent would %s but is unsure", (action) => {
    const state = after(guided, { action, confidence: 0.69 }, AGENT);
    expect([state.approvedLayer, state.outcome]).toEqual([undefined, undefined]);
    expect(viewOf(state).pending).toMatchObject([
      { id: "d2", kind: "checkpoint", audience: "person", layer },
    ]);
  });
});

test("the next deadline is the earliest expiry or timer, and a pause stops timers", () => {
  const timer = { type: "timer.set", call: "3", signature: "", dueAt: 700, at: 9 };
  const both = evolve(gated, timer);
  const pause = { type: "command.accepted", at: 9, id: "c", command: { type: "pause" }, by: AGENT };
  expect([given(), given(timer), gated, both, evolve(both, pause)].map(nextDeadline)).toEqual([
    undefined,
    700,
    1000,
    700,
    1000,
  ]);
});
