import { AGENT, APPROVER, aPlan, opened, requested, story } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { decideCommand, evolve, foldRun, revisionFor, stateViewOf, viewOf } from "./index.ts";

const TASKS = [
  { id: "a", tool: "crm:find" },
  { id: "b", tool: "crm:send", args: { to: "old" } },
  { id: "c", code: "return 1;" },
];
const program = (...events) => foldRun(story(events));
const list = (...events) => foldRun(story([{ type: "step.started", step: "a" }, ...events], aPlan(TASKS)));
const when = (state, command, rest) =>
  decideCommand(state, { id: `c${state.commands.size}`, command, by: AGENT, ...rest }, 50);
const after = (state, command, rest) => when(state, command, rest).events.reduce(evolve, state);
const refusal = (code, message) => ({
  kind: "refused",
  refusal: { code, message: expect.stringMatching(message) },
});

test("a command is journalled with its sender, once", () => {
  const command = { type: "pause" };
  expect(when(program(), command).events).toEqual([
    { type: "command.accepted", at: 50, id: "c0", command, by: AGENT },
  ]);
  const paused = after(program(), command);
  expect(when(paused, command, { id: "c0" })).toEqual({ kind: "accepted", events: [] });
  expect([paused.isPaused, after(paused, { type: "resume" }).isPaused]).toEqual([true, false]);
});

test("a refusal that was journalled stands", () => {
  const refused = { code: "too_late", message: "No." };
  const state = program({
    type: "command.refused",
    id: "x",
    command: { type: "pause" },
    by: AGENT,
    refusal: refused,
  });
  expect(when(state, { type: "pause" }, { id: "x" })).toEqual({ kind: "refused", refusal: refused });
});

test("an abort fixes the outcome, and may be repeated", () => {
  const aborted = after(program(), { type: "abort", reason: "Wrong account." });
  expect(aborted.outcome).toEqual({
    status: "aborted",
    error: { name: "AbortError", message: "Wrong account." },
  });
  expect(when(aborted, { type: "abort" })).toEqual({ kind: "accepted", events: [] });
  expect(when(aborted, { type: "pause" })).toEqual(refusal("too_late", /already been aborted/));
  const completed = program({ type: "run.concluded", outcome: { status: "completed", result: 1 } });
  expect(when(completed, { type: "abort" })).toEqual(refusal("too_late", /already completed/));
});

test("messages append or replace by id, and context merges deeply", () => {
  const first = { messages: [{ id: "m", text: "old" }, { text: "x" }], context: { a: { b: 1, list: [1] } } };
  const second = {
    messages: [{ text: "x" }, { id: "m", text: "new" }],
    context: JSON.parse(`{"a":{"list":[2]},"__proto__":{"x":1}}`),
  };
  const state = [first, second, {}].reduce(
    (next, change) => after(next, { type: "update_state", ...change }),
    program(),
  );
  expect(stateViewOf(state).messages).toEqual([{ id: "m", text: "new" }, { text: "x" }, { text: "x" }]);
  expect(JSON.stringify(state.context)).toBe(`{"a":{"b":1,"list":[2]},"__proto__":{"x":1}}`);
});

describe("in a task list", () => {
  const [a, b, c] = TASKS;
  const d = { id: "d", tool: "crm:find" };

  test.each([
    [{ type: "skip_task", task: "b" }, [a, { ...b, when: "false" }, c]],
    [{ type: "skip_layer", layer: 2 }, [a, b, { ...c, when: "false" }]],
    [{ type: "modify_args", task: "b", args: { to: "new" } }, [a, { ...b, args: { to: "new" } }, c]],
    [{ type: "inject_task", task: d }, [a, b, c, d]],
    [{ type: "replan", requirement: "more", tasks: [d] }, [a, b, c, d]],
    [{ type: "replan", requirement: "other", tasks: [d], replace: true }, [a, d]],
  ])("%j makes a new plan version and keeps the old", (command, tasks) => {
    expect(revisionFor(list(), command)).toEqual({ kind: "revised", tasks });
    expect(after(list(), command, { plan: aPlan(tasks) }).plans.map((plan) => plan.program.tasks)).toEqual([
      TASKS,
      tasks,
    ]);
  });

  test.each([
    [{ type: "skip_task", task: "a" }, "too_late", /"a" has already started/],
    [{ type: "skip_layer", layer: 0 }, "too_late", /"a" has already started/],
    [{ type: "skip_layer", layer: 3 }, "invalid_command", /no layer 3/],
    [{ type: "modify_args", task: "z", args: {} }, "invalid_command", /no task "z"/],
    [{ type: "inject_task", task: c }, "invalid_command", /already has a task "c"/],
  ])("%j is refused", (command, code, message) => {
    expect(when(list(), command)).toEqual(refusal(code, message));
  });

  test("added and changed tasks are marked, so that no grant covers them", () => {
    const injected = after(list(), { type: "inject_task", task: d }, { plan: aPlan([...TASKS, d]) });
    const modified = after(
      injected,
      { type: "modify_args", task: "b", args: {} },
      { plan: aPlan([...TASKS, d]) },
    );
    expect(modified.alteredSteps.toObject()).toEqual({ d: "injected", b: "modified" });
  });

  test("a replan without tasks only records the proposal", () => {
    const state = after(list(), { type: "replan", requirement: "more" }, { proposal: { tasks: [d] } });
    expect(viewOf(state)).toMatchObject({ planVersion: 1, proposal: { tasks: [d] } });
  });

  test("a started task whose call still waits for approval can be changed", () => {
    const state = list(
      { type: "step.started", step: "b" },
      requested("1", { step: "b" }),
      opened("d1", "approval", ["1"]),
    );
    expect(after(state, { type: "modify_args", task: "b", args: { to: "new" } }).calls.get("1").args).toEqual(
      { to: "new" },
    );
  });
});

describe("in a program", () => {
  const modify = { type: "modify_args", task: "1", args: { to: "new" } };
  const waiting = [requested("1"), opened("d1", "approval", ["1"])];
  const approved = { type: "decision.resolved", decision: "d1", answer: { action: "approve" }, by: APPROVER };

  test.each([
    [{ type: "skip_task", task: "t1" }, /Only a task list can skip/],
    [{ type: "skip_layer", layer: 0 }, /Only a task list can skip/],
    [{ type: "replan", requirement: "x", replace: true }, /Only a task list/],
    [modify, /id of a call/],
  ])("%j is refused", (command, message) => {
    expect(when(program(), command)).toEqual(refusal("invalid_command", message));
  });

  test("changing a call withdraws the decision on its old arguments", () => {
    const state = after(program(...waiting), modify);
    expect(state.decisions.get("d1").status).toBe("withdrawn");
    expect(state.calls.get("1")).toMatchObject({
      phase: "gated",
      args: { to: "new" },
      origin: "modified",
      decision: undefined,
    });
  });

  test("changing a call voids an approval that was already given, until the call leaves", () => {
    expect(after(program(...waiting, approved), modify).calls.get("1").phase).toBe("gated");
    const sent = program(...waiting, approved, { type: "call.sent", call: "1" });
    expect(when(sent, modify)).toEqual(refusal("too_late", /already been sent/));
  });

  test.each([
    [{ kind: "value", value: { extra: 5 } }, 5],
    [
      { kind: "error", error: { name: "ToolError", message: "no", line: 1 } },
      { error: { name: "ToolError", message: "no" } },
    ],
  ])("an injected task's outcome goes to the state", (outcome, extra) => {
    const task = { id: "extra", tool: "crm:find" };
    const injected = after(program(), { type: "inject_task", task }, { plan: aPlan([task]) });
    const started = evolve(injected, { type: "injection.started", at: 60, id: "c0" });
    const ended = evolve(started, { type: "injection.ended", at: 61, id: "c0", outcome });
    expect([started.injections.get("c0").isStarted, ended.injections.size, ended.context]).toEqual([
      true,
      0,
      { extra },
    ]);
  });
});

test("a task cannot be added to a list that has given its result", () => {
  const ended = TASKS.map(({ id }) => ({ type: "step.ended", step: id, outcome: { kind: "skipped" } }));
  const command = { type: "inject_task", task: { id: "d", code: "return 1;" } };
  expect(when(list(...ended.slice(1)), command).kind).toBe("accepted");
  expect(when(list(...ended), command)).toEqual(refusal("too_late", /already ended/));
});

test("a fork does not inherit a person's leave to send a doubtful write again", () => {
  const forked = program(
    requested("1", { verdict: "allow" }),
    { type: "call.sent", call: "1" },
    { type: "call.doubted", call: "1", reason: "Timed out." },
    opened("d1", "in_doubt", ["1"]),
    { type: "decision.resolved", decision: "d1", answer: { action: "retry" }, by: APPROVER },
    { type: "run.forked", laterWrites: [] },
  );
  expect(forked.calls.get("1").phase).toBe("doubted");
});

test("a doubtful write that needs approval to be sent again can be neither changed nor passed off as unsent", () => {
  const gated = [
    requested("1", { verdict: "allow" }),
    { type: "call.sent", call: "1" },
    { type: "call.reviewed", call: "1", effect: "write", verdict: "ask", toolDigest: "", reason: "Changed." },
    opened("d1", "approval", ["1"]),
  ];
  expect(when(program(...gated), { type: "modify_args", task: "1", args: {} })).toEqual(
    refusal("too_late", /sent/),
  );
  const rejection = { type: "decision.resolved", decision: "d1", answer: { action: "reject" }, by: APPROVER };
  expect(program(...gated, rejection).calls.get("1").phase).toBe("doubted");
});
