import { Lab, until } from "@reprise/testing";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { Project } from "../../support/product.ts";
import { WAIT } from "../../support/shared-system.ts";
import { labConfig, startSystem } from "../../support/system.ts";
import { childrenOf } from "./deployment.ts";

const lab = await new Lab().listen();
beforeEach(() => lab.reset());
afterAll(() => lab.close());

const append = (value, server = "lab") => `await mcp.${server}.append({ key: "k", value: ${value} });`;
const callsTo = (name) => lab.calls.filter(({ tool }) => tool === name).length;
const written = () => lab.writes.map(({ args }) => args.value);
const permissions = {
  lab: { approvalMode: "auto", tools: { set: { effect: "idempotent" } } },
  gated: { approvalMode: "writes" },
};

test("after SIGKILL every kind of run goes on from its journal", async () => {
  await using project = new Project({ ...labConfig(lab), permissions });
  const first = await project.serve();
  const submit = (code) => first.client.submit({ code });
  const gated = await first.client.submit(
    {
      code: `
        const order = [];
        const chain = async (name, a, b) => {
          for (const delayMs of [a, b]) order.push([name, (await mcp.lab.page({ delayMs })).next, Date.now()]);
        };
        await Promise.all([chain("x", 60, 1), chain("y", 1, 90)]);
        ${append("[order, Math.random()]", "gated")}
        return order;`,
    },
    WAIT,
  );
  const releases = ["echo", "set", "delete"].map((tool) => lab.hold(tool));
  const reading = await submit(`${append(`"read"`)} return mcp.lab.echo({ value: 1 });`);
  const idempotent = await submit(`return mcp.lab.set({ key: "i", value: "idempotent" });`);
  const writing = await submit(`for (;;) try { return await mcp.lab.delete({ key: "w" }); } catch {}`);
  await until(() => ["echo", "set", "delete"].every((tool) => callsTo(tool) === 1));
  const sleeping = await submit(
    `const t = Date.now(); await new Promise((r) => setTimeout(r, 4000)); return Date.now() - t >= 4000;`,
  );
  await until(async () =>
    (await first.client.events(sleeping.id)).events.some(({ type }) => type === "timer.set"),
  );

  await first.process.stop("SIGKILL");
  for (const release of releases) release();
  const { client } = await project.serve();

  expect((await client.run(reading.id, WAIT)).result).toEqual({ value: 1 });
  expect((await client.run(idempotent.id, WAIT)).result).toEqual({ ok: true });
  expect((await client.run(sleeping.id, WAIT)).result).toBe(true);

  const [doubt] = (await client.run(writing.id, WAIT)).pending;
  expect(doubt).toMatchObject({ kind: "in_doubt", calls: [{ tool: "lab:delete" }] });
  const rejected = await client.decide(writing.id, doubt.id, { action: "reject" }, WAIT);
  expect([rejected.error.name, callsTo("delete")]).toEqual(["InDoubtError", 1]);

  const shown = gated.pending[0].calls[0].args.value;
  expect((await client.decide(gated.id, gated.pending[0].id, { action: "approve" }, WAIT)).result).toEqual(
    shown[0],
  );
  expect(lab.writes.filter(({ tool }) => tool === "append").map(({ args }) => args.value)).toEqual([
    "read",
    shown,
  ]);
});

test("a dead sandbox costs a resume, and SIGTERM waits for a write in flight", async () => {
  await using project = new Project(labConfig(lab));
  const first = await project.serve();
  const [releaseRead, releaseWrite] = [lab.hold("echo"), lab.hold("set")];
  const code = `${append(1)} await mcp.lab.echo({}); await mcp.lab.set({ key: "s", value: 2 }); ${append(3)}`;
  const { id } = await first.client.submit({ code });
  await until(() => callsTo("echo") === 1);
  const sandboxes = childrenOf(first.process.child.pid);
  expect(sandboxes).not.toEqual([]);
  for (const pid of sandboxes) process.kill(pid, "SIGKILL");
  releaseRead();

  await until(() => callsTo("set") === 1);
  const stopped = first.process.stop("SIGTERM");
  await until(() =>
    first.client.me().then(
      () => false,
      () => true,
    ),
  );
  releaseWrite();
  expect((await stopped).code).toBe(0);
  const { client } = await project.serve();
  expect([(await client.run(id, WAIT)).status, written(), callsTo("echo")]).toEqual([
    "completed",
    [1, 2, 3],
    1,
  ]);
});

test("a polling loop goes on after a restart in mid-sleep, and repeats no poll", async () => {
  await using system = await startSystem({ lab });
  const { id } = await system.client.submit({
    code: `
      for (let polls = 1; ; polls++) {
        if ((await mcp.lab.get({ key: "done" })).value) return polls;
        await new Promise((resolve) => setTimeout(resolve, 3500));
      }`,
  });
  await until(async () => (await system.client.events(id)).events.some(({ type }) => type === "timer.set"));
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
  const mcpServers = { lab: { url: lab.url, timeoutMs: 1000 }, gated: { url: lab.url } };
  const system = await startSystem({ lab, config: { mcpServers, permissions } });
  afterAll(() => system.stop());

  test("is in doubt if it is a write, and is sent again only when a person says so", async () => {
    const release = lab.hold("append");
    const doubting = await system.run(append(1));
    release();
    expect([doubting.pending[0].kind, written()]).toEqual(["in_doubt", [1]]);
    const done = await system.client.decide(doubting.id, doubting.pending[0].id, { action: "retry" }, WAIT);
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
