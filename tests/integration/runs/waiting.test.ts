// Runs that sleep or wait for a slow tool.
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { shared, sharedLab } from "../../support/shared.ts";
import { startSystem, WAIT } from "../../support/system.ts";

const lab = await sharedLab();
const callsTo = (name) => lab.calls.filter(({ tool }) => tool === name).length;
const append = (value, server = "lab") => `await mcp.${server}.append({ key: "k", value: ${value} });`;

test("a polling loop goes on after a restart in mid-sleep, and repeats no poll", async () => {
  await using system = await startSystem({ lab });
  const { id } = await system.client.submit({
    code: `
      for (let polls = 1; ; polls++) {
        if ((await mcp.lab.get({ key: "done" })).value) return polls;
        await new Promise((resolve) => setTimeout(resolve, 3500));
      }`,
  });
  await system.untilEvent(id, "timer.set");
  await lab.call("set", { key: "done", value: true });
  await system.restart();
  const { result } = await system.client.run(id, WAIT);
  expect([result > 1, callsTo("get")]).toEqual([true, result]);
});

test("what an executor that has lost a run writes to the index cannot keep the run asleep", async () => {
  await using system = await startSystem({ lab });
  const { client, context } = system;
  const { id, pending } = await system.run(
    `${append(1, "gated")} await new Promise((r) => setTimeout(r, 3500));`,
  );
  const releases = async () =>
    (await client.events(id)).events.filter(({ type }) => type === "run.released").length;
  await until(async () => (await releases()) === 1);
  await client.decide(id, pending[0].id, { action: "approve" });
  await until(async () => (await releases()) >= 2);

  const late = { tenant: "default", run: id, epoch: 1 };
  await context.bus.dueTimes.set({ ...late, dueAt: Date.now() + 86_400_000 });
  expect((await client.run(id, WAIT)).status).toBe("completed");
  await context.bus.dueTimes.set({ ...late, dueAt: 0 });
  await until(async () => (await context.bus.dueTimes.due(Infinity, 9)).length === 0);
});

describe("a call that times out", async () => {
  const mcpServers = { lab: { url: lab.url, timeoutMs: 1000 } };
  const permissions = { lab: { approvalMode: "auto", tools: { set: { effect: "idempotent" } } } };
  const system = shared(await startSystem({ lab, config: { mcpServers, permissions } }));
  const { written } = system;

  test("is in doubt if it is a write, and is sent again only when a person says so", async () => {
    const release = lab.hold("append");
    const doubting = await system.run(append(1));
    release();
    expect([doubting.pending[0].kind, written()]).toEqual(["in_doubt", [1]]);
    const done = await system.decide(doubting, { action: "retry" });
    expect([done.status, written()]).toEqual(["completed", [1, 1]]);
  });

  test.each(["get", "set"])("is tried again if it is safe to: %s", async (tool) => {
    const release = lab.hold(tool);
    const running = system.run(`await mcp.lab.${tool}({ key: "k" });`);
    await until(() => callsTo(tool) === 2);
    release();
    expect((await running).status).toBe("completed");
  });
});
