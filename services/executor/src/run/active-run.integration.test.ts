import { createLogger } from "@reprise/platform/logging";
import { viewOf } from "@reprise/run";
import { createSandbox } from "@reprise/sandbox";
import { programPlan, stepsPlan } from "@reprise/sandbox/fixtures/plans.ts";
import { until } from "@reprise/testing";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { accepted, testEngine, toolNamed } from "./fixtures/test-engine.ts";

const sandbox = createSandbox({ logger: createLogger("silent") });
afterAll(() => sandbox.close());

const engineWith = (tools = {}) => testEngine(tools, sandbox);
const steer = (run, type) => run.steer(() => [accepted(type)], false);

test("a resume is either turned away or acted on, at whichever microtask it comes", async () => {
  await using engine = await engineWith();
  const statuses = new Set();
  for (let ticks = 0; ticks < 25; ticks++) {
    const journal = await engine.planned(programPlan("return 1;"), accepted("pause"));
    const claimed = Promise.withResolvers();
    const { run, released } = engine.hold(journal, async () => claimed.resolve());
    await claimed.promise;
    for (let tick = 0; tick < ticks; tick++) await undefined;
    const isApplied = await steer(run, "resume");
    await released;
    statuses.add(`${isApplied} ${viewOf(journal.state).status}`);
  }
  expect([...statuses]).toEqual(["true completed", "false waiting"]);
});

test.each([
  ["write", "unsent", undefined],
  ["idempotent", "unknown", [{ tool: "s:idempotent" }]],
])("a call to %s that came back %s is not tried again after an abort", async (tool, kind, doubtfulWrites) => {
  let tries = 0;
  await using engine = await engineWith({
    async call(request) {
      await request.beforeSend();
      if (++tries === 1) await steer(run, "abort");
      return { kind, reason: "The connection was lost." };
    },
  });
  const { run, released } = engine.hold(await engine.planned(programPlan(`await mcp.s.${tool}();`)));
  await released;
  expect({ tries, ...viewOf(run.state) }).toMatchObject({ tries: 1, status: "aborted", doubtfulWrites });
});

test("an idempotent call whose executor died during a pause waits for the resume, not for a person", async () => {
  let tries = 0;
  await using engine = await engineWith({
    async call(request) {
      await request.beforeSend();
      return ++tries === 1 ? new Promise(() => {}) : { kind: "value", value: "done" };
    },
  });
  const journal = await engine.planned(programPlan("return mcp.s.idempotent();"));
  const first = engine.hold(journal);
  await until(() => tries === 1);
  await steer(first.run, "pause");
  first.run.interrupt(new Error("Died."));
  await expect(first.released).rejects.toThrow("Died.");

  await engine.hold(journal).released;
  expect(viewOf(journal.state)).toMatchObject({ status: "waiting", pending: [] });
  await engine.journals.append(journal, [{ ...accepted("resume"), at: Date.now() }]);
  await engine.hold(journal).released;
  expect(viewOf(journal.state).result).toBe("done");
});

test("a read-only task sends nothing if its tool has become a write since it was asked for", async () => {
  const effects = ["read"];
  await using engine = await engineWith({
    resolve: async () => ({
      kind: "found",
      found: { ...toolNamed("read"), effect: effects.pop() ?? "write" },
    }),
  });
  const plan = stepsPlan([{ id: "a", run: "return mcp.s.read();", permissionSet: "readonly" }]);
  const { run, released } = engine.hold(await engine.planned(plan));
  await released;
  expect(viewOf(run.state).error?.name).toBe("PermissionError");
});

test.each([501, 100_000])(
  "a result %i levels deep fails the run at once, and its write is not taken to have failed",
  async (depth) => {
    const value = JSON.parse("[".repeat(depth) + "]".repeat(depth));
    await using engine = await engineWith({
      call: (request) => request.beforeSend().then(() => ({ kind: "value", value })),
    });
    const { run, released } = engine.hold(
      await engine.planned(programPlan("try { await mcp.s.write(); } catch {}")),
    );
    await released;
    expect(viewOf(run.state)).toMatchObject({
      error: { name: "LimitError", message: expect.stringContaining("nestingDepth") },
      pending: [],
      doubtfulWrites: [{ tool: "s:write" }],
    });
  },
);

test("a fault while a result is recorded ends the hold, not the process", async () => {
  await using engine = await engineWith();
  engine.readCaches.push({
    invalidate: async () => {},
    observe({ type }) {
      if (type === "call.settled") throw new Error("A bug.");
    },
  });
  const { released } = engine.hold(await engine.planned(programPlan("await mcp.s.write();")));
  await expect(released).rejects.toThrow("A bug.");
});

describe("calls made together to a stateful server", () => {
  async function start(code) {
    const sent = [];
    const engine = await engineWith({
      async resolve(_tenant, [, name]) {
        const gate = name === "gated" && { effect: "write", verdict: "ask" };
        return { kind: "found", found: { ...toolNamed(name), ...gate, stateful: true } };
      },
      async call({ tool, beforeSend }) {
        await beforeSend();
        sent.push(tool);
        return { kind: "value", value: null };
      },
    });
    onTestFinished(() => engine[Symbol.asyncDispose]());
    const journal = await engine.planned(programPlan(code));
    await engine.hold(journal).released;
    return { engine, journal, sent };
  }

  test.each([
    ["approve", ["s:write", "s:gated", "s:read"]],
    ["reject", ["s:write", "s:read"]],
  ])("wait behind one that needs a person, who may %s", async (action, expected) => {
    const { engine, journal, sent } = await start(
      "await Promise.allSettled([mcp.s.write(), mcp.s.gated(), mcp.s.read()]);",
    );
    expect(sent).toEqual(["s:write"]);
    await engine.journals.append(journal, [
      { type: "decision.resolved", at: Date.now(), decision: "d1", answer: { action } },
    ]);
    await engine.hold(journal).released;
    expect([viewOf(journal.state).status, sent]).toEqual(["completed", expected]);
  });

  test("do not keep a failed run's writes and undos from leaving", async () => {
    const { journal, sent } = await start(`
      compensate({ tool: "s:idempotent", args: {} });
      mcp.s.read(); mcp.s.write(); mcp.s.gated(); mcp.s.write();
      throw new Error();`);
    expect([viewOf(journal.state).status, sent]).toEqual(["failed", ["s:write", "s:write", "s:idempotent"]]);
  });
});
