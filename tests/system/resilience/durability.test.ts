import { until } from "@reprise/testing";
import { expect, test } from "vitest";
import { Project } from "../../support/product.ts";
import { sharedLab } from "../../support/shared.ts";
import { labConfig, untilRefused, WAIT } from "../../support/system.ts";
import { childrenOf } from "./deployment.ts";

const lab = await sharedLab();

const append = (value, server = "lab") => `await mcp.${server}.append({ key: "k", value: ${value} });`;
const callsTo = (name) => lab.calls.filter(({ tool }) => tool === name).length;
const written = () => lab.writes.map(({ args }) => args.value);
const permissions = {
  lab: { approvalMode: "auto", tools: { set: { effect: "idempotent" } } },
  gated: { approvalMode: "writes" },
};

test("after SIGKILL every kind of run goes on from its journal", async () => {
  await using project = new Project({ ...labConfig(lab), permissions });
  const first = await project.serveCore();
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
  const { client } = await project.serveCore();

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
  const first = await project.serveCore();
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
  await untilRefused(() => first.client.me());
  releaseWrite();
  expect((await stopped).code).toBe(0);
  const { client } = await project.serveCore();
  expect([(await client.run(id, WAIT)).status, written(), callsTo("echo")]).toEqual([
    "completed",
    [1, 2, 3],
    1,
  ]);
});
