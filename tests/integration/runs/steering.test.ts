import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

const { client, lab, run, decide, steer, ended, untilEvent, written } = await sharedSystem();
const append = (server, value) =>
  `await mcp.${server}.append({ key: "k", value: ${JSON.stringify(value)} });`;

/** Starts a run and holds it in its first call, which must be to `echo`. */
async function heldInRead(request) {
  const release = lab.hold("echo");
  const started = await client.submit(request);
  await until(() => lab.calls.length > 0);
  return { started, release };
}

describe("abort", () => {
  test("interrupts a program that is busy", async () => {
    const { id } = await client.submit({ code: `${append("lab", 1)} for (;;);` });
    await until(() => lab.calls.length > 0);
    expect(await steer({ id }, { type: "abort", reason: "Stop." })).toMatchObject({
      status: "aborted",
      error: { message: "Stop." },
    });
  });

  test("waits for the outcome of a write in flight", async () => {
    const release = lab.hold("append");
    const { id } = await client.submit({ code: append("lab", 1) + append("lab", 2) });
    await until(() => lab.calls.length > 0);
    expect((await client.command(id, { type: "abort" })).status).toBe("running");
    release();
    expect(await ended(id)).toMatchObject({ status: "aborted", results: [{ value: { length: 1 } }] });
    expect(written()).toEqual([1]);
  });

  test("ends a run that waits, and is too late for one that has completed", async () => {
    expect(await steer(await run(append("gated", 1)), { type: "abort" })).toMatchObject({
      status: "aborted",
      pending: [],
    });
    await expect(steer(await run("return 1;"), { type: "abort" })).rejects.toMatchObject({
      code: "too_late",
    });
  });
});

test("a paused run sends nothing, and then sees the state that it was given", async () => {
  const code = `await mcp.lab.echo({}); await mcp.lab.append({ key: "k", value: [state.context, state.messages] });`;
  const { started, release } = await heldInRead({ code });
  expect(await steer(started, { type: "pause" })).toMatchObject({ status: "waiting", paused: true });
  release();
  await untilEvent(started.id, "run.released");
  await steer(started, { type: "update_state", context: { limit: 5 }, messages: [{ text: "hurry" }] });
  expect(written()).toEqual([]);
  expect((await steer(started, { type: "resume" })).status).toBe("completed");
  expect(written()).toEqual([[{ limit: 5 }, [{ text: "hurry" }]]]);
  expect((await client.replay(started.id)).matches).toBe(true);
});

describe("a task list", () => {
  const write = (id, dependsOn, server = "lab") => ({
    id,
    tool: `${server}:append`,
    args: { key: "k", value: id },
    dependsOn,
  });
  const tasks = [{ id: "first", tool: "lab:echo" }, write("a", ["first"]), write("b", ["a"])];

  test.each([
    [{ type: "skip_task", task: "b" }, ["a"]],
    [{ type: "skip_layer", layer: 1 }, []],
    [{ type: "modify_args", task: "a", args: { key: "k", value: "changed" } }, ["changed", "b"]],
    [{ type: "inject_task", task: write("c", ["b"]) }, ["a", "b", "c"]],
    [{ type: "replan", requirement: "instead", tasks: [write("z", ["first"])], replace: true }, ["z"]],
  ])("obeys %j, keeps both plans, and replays", async (command, expected) => {
    const { started, release } = await heldInRead({ tasks });
    await client.command(started.id, command);
    release();
    expect([(await ended(started.id)).planVersion, written()]).toEqual([2, expected]);
    expect((await client.replay(started.id)).matches).toBe(true);
  });

  test("can be changed while paused, though the task before has finished meanwhile", async () => {
    const { started, release } = await heldInRead({ tasks });
    await steer(started, { type: "pause" });
    release();
    await untilEvent(started.id, "run.released");
    await steer(started, { type: "skip_task", task: "a" });
    expect([(await steer(started, { type: "resume" })).status, written()]).toEqual(["completed", []]);
  });

  test("refuses what comes too late or does not compile, and goes on", async () => {
    const { started, release } = await heldInRead({ tasks });
    await expect(steer(started, { type: "skip_task", task: "first" })).rejects.toThrow(
      /"first" has already started/,
    );
    await expect(steer(started, { type: "inject_task", task: write("c", ["nowhere"]) })).rejects.toThrow(
      /nowhere/,
    );
    release();
    expect([(await ended(started.id)).planVersion, written()]).toEqual([1, ["a", "b"]]);
  });

  test("an id may be the name of a property that every object has", async () => {
    const tasks = [
      { id: "constructor", tool: "lab:echo", args: { value: 1 } },
      { id: "__proto__", code: "return deps.constructor.value;" },
      { id: "toString", code: "return 2;", when: "false" },
    ];
    const { id, result } = await client.submit({ tasks }, WAIT);
    expect(JSON.stringify(result)).toBe('{"constructor":{"value":1},"__proto__":1}');
    expect((await client.trace(id)).executedPath).toEqual(["lab:echo", "code:task"]);
  });

  test("a grant covers no injected task", async () => {
    const waiting = await client.submit(
      { tasks: [write("a", [], "gated"), write("b", ["a"], "gated")] },
      WAIT,
    );
    await steer(waiting, { type: "inject_task", task: write("c", ["b"], "gated") });
    const next = await decide(waiting, { action: "approve", grant: 10 });
    expect([next.pending[0].calls[0].args.value, written()]).toEqual(["c", ["a", "b"]]);
  });
});

describe("a program", () => {
  test("runs an injected task at its next layer boundary, and finds the result in its state", async () => {
    const code = `const { value } = await mcp.lab.echo({ value: 1 }); await mcp.lab.append({ key: "k", value }); return state.context;`;
    const { started, release } = await heldInRead({ code });
    await client.command(started.id, {
      type: "inject_task",
      task: { id: "extra", tool: "lab:append", args: { key: "k", value: "injected" } },
    });
    expect(written()).toEqual([]);
    release();
    expect([(await ended(started.id)).result, written()]).toEqual([
      { extra: { length: 1 } },
      ["injected", 1],
    ]);
    expect((await client.replay(started.id)).matches).toBe(true);
  });

  test("asks for approval of an injected write", async () => {
    const { started, release } = await heldInRead({ code: `await mcp.lab.echo({}); return "done";` });
    await client.command(started.id, {
      type: "inject_task",
      task: { id: "extra", tool: "gated:set", args: { key: "k" } },
    });
    release();
    const done = await decide(await client.run(started.id, WAIT), { action: "reject" });
    expect([done.result, lab.writes]).toEqual(["done", []]);
    expect((await client.state(started.id)).context.extra.error.name).toBe("PermissionError");
  });

  test("needs a new approval once a call's arguments are changed", async () => {
    const old = await run(append("gated", "old"));
    const changed = await steer(old, {
      type: "modify_args",
      task: old.pending[0].calls[0].id,
      args: { key: "k", value: "new" },
    });
    await expect(decide(old, { action: "approve" })).rejects.toThrow(/arguments were changed/);
    await decide(changed, { action: "approve" });
    expect(written()).toEqual(["new"]);
  });
});

describe("compensation", () => {
  const undo = (server, value) =>
    `compensate({ tool: "${server}:append", args: { key: "k", value: "${value}" } });`;

  test("runs newest first, past an undo that fails, and only when the run does not complete", async () => {
    const undos = `${undo("lab", "u1")} compensate({ tool: "lab:reject", args: { message: "no" } }); ${undo("lab", "u2")}`;
    expect([(await run(undos)).status, lab.calls]).toEqual(["completed", []]);
    const failed = await run(`${undos} throw new Error("late");`);
    expect([failed.error.message, written()]).toEqual(["late", ["u2", undefined, "u1"]]);
    expect(failed.undos.map(({ error }) => error?.message)).toEqual([undefined, "no", undefined]);
  });

  test("passes policy like any other call, also after an abort", async () => {
    const asking = await run(`${undo("gated", "u")} await ask.human({ question: "?" });`);
    const undoing = await steer(asking, { type: "abort" });
    expect(undoing).toMatchObject({ status: "waiting", pending: [{ calls: [{ args: { value: "u" } }] }] });
    expect([(await decide(undoing, { action: "approve" })).status, written()]).toEqual(["aborted", ["u"]]);
  });

  test("undoes the tasks of a list that finished", async () => {
    const undoWith = (value) => ({ tool: "lab:append", args: { key: "k", value } });
    const tasks = [
      { id: "a", tool: "lab:append", args: { key: "k", value: "a" }, undo: undoWith({ $ref: "a.length" }) },
      { id: "b", tool: "lab:fail", args: { message: "no" }, dependsOn: ["a"], undo: undoWith("never") },
    ];
    expect(await client.submit({ tasks }, WAIT)).toMatchObject({
      status: "failed",
      result: { a: { length: 1 } },
    });
    expect(written()).toEqual(["a", 1]);
  });
});
