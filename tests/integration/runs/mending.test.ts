// A mended program repeats no write, whether or not its author says what it continues.
import { createInterface } from "node:readline";
import { readExport } from "@reprise/client";
import { capability } from "@reprise/contracts";
import { startNats, until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { shared, sharedLab, sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";
import { issueKey, newTenant } from "../../support/tenants.ts";

const lab = await sharedLab();
const config = {
  mcpServers: { lab: { url: lab.url }, gated: { url: lab.url }, session: { url: lab.url, stateful: true } },
  permissions: {
    lab: { approvalMode: "auto" },
    gated: { approvalMode: "writes" },
    session: { approvalMode: "auto" },
  },
};
const system = await sharedSystem({ lab, config });
const nats = shared(await startNats());
const replicas = [
  await sharedSystem({ lab, config, natsUrl: nats.url }),
  await sharedSystem({ lab, config, natsUrl: nats.url }),
];
const { client, run, decide, written } = system;

const BUG = "null.length;";
const add = (value, server = "lab") => `await mcp.${server}.append({ key: "k", value: ${value} });`;
const UNDO = `compensate({ tool: "lab:delete", args: { key: "k" } });`;
const mend = (earlier, code, rest) => run(code, { continues: earlier.id, ...rest });
const toolsWritten = () => lab.writes.map(({ tool }) => tool);

/** Its key has no failures yet. */
async function newAgent(on = system) {
  const { client: own } = await issueKey(on.client, "agent");
  return {
    run: (code, rest) => own.submit({ code, ...rest }, WAIT),
    answer: (view, action) => own.decide(view.id, view.pending[0].id, { action }, WAIT),
  };
}

/** Gives a failed run whose one write is in doubt. */
async function failInDoubt(start) {
  const release = lab.hold("append");
  const started = start(add(1));
  await until(() => lab.writes.length > 0);
  await lab.close();
  await lab.listen();
  release();
  return decide(await started, { action: "reject" });
}

describe("a run that continues another", () => {
  test("takes over each write once, with its result, and says what it left out", async () => {
    const failed = await run(`${add(1)} ${add(1)} ${add(2)} ${BUG}`);
    const mended = await mend(failed, `${add(1)} const second = ${add(1)} ${add(1)} return second;`);
    expect([mended.result, written()]).toEqual([{ length: 2 }, [1, 1, 2, 1]]);
    expect(mended).toMatchObject({
      continues: failed.id,
      changes: { takenOver: { total: 2 }, writes: { total: 1 } },
      droppedWrites: { count: 1, writes: [{ run: failed.id, args: { value: 2 }, status: "made" }] },
    });
    expect((await client.run(failed.id)).continuedBy).toBe(mended.id);
    expect((await client.trace(mended.id)).continues).toBe(failed.id);
  });

  test("reaches through runs that made none of them, or never started, and asks no second approval", async () => {
    const first = await decide(await run(`${add(1, "gated")} ${BUG}`), { action: "approve" });
    const second = await mend(first, BUG);
    const unparsed = await mend(second, "const = ;");
    const last = await mend(unparsed, `return ${add(1, "gated")}`);
    expect([last.result, last.continues, written()]).toEqual([{ length: 1 }, second.id, [1]]);
  });

  test("resumes, replays and exports alone, after a restart and the other's removal", async () => {
    const failed = await run(`${add(1)} ${add(2)} ${BUG}`);
    const waiting = await mend(failed, `${add(1)} await ask.agent({ question: "?" }); return ${add(2)}`);
    await system.context.bus.streams.purge({ topic: "run.journal", tenant: "default", key: failed.id });
    await system.restart();
    const { id, result } = await decide(waiting, { action: "answer", value: "yes" });
    expect([result, written()]).toEqual([{ length: 2 }, [1, 2]]);
    expect((await client.replay(id)).matches).toBe(true);
    const [exported] = await Array.fromAsync(readExport(createInterface(await client.exportRun(id))));
    expect(await replicas[0].client.replayExported(exported)).toMatchObject({ matches: true, result });
  });

  test("takes over from an aborted run, and resumes with its timers, signals and digests as they were", async () => {
    const aborted = await system.steer(await run(`${add(1)} await ask.agent("?");`), { type: "abort" });
    const code = `${add(1)} const seen = [];
      const timer = setInterval(() => seen.push(performance.now()), 2);
      await new Promise((done) => AbortSignal.timeout(20).addEventListener("abort", done));
      clearInterval(timer);
      seen.push(Buffer.from(await crypto.subtle.digest("SHA-1", Buffer.from(String(seen)))).toString("hex"));
      ${add("seen")} await ask.agent("?"); return seen;`;
    const waiting = await mend(aborted, code);
    await system.restart();
    const { id, result } = await decide(waiting, { action: "answer", value: "yes" });
    expect([written(), (await client.replay(id)).matches]).toEqual([[1, result], true]);
  });

  test("can be a task list or a capability", async () => {
    const named = { name: "add_all", intent: "add", version: 1, status: "active", fromRun: "r" };
    const code = `${add(1)} ${add(2)} return ${add(3)}`;
    const defined = capability.parse({ ...named, code, tools: ["lab:append"], parameters: [] });
    await system.context.control.capabilities.update("default", () => ({
      type: "capability.defined",
      capability: defined,
    }));
    const failed = await run(`${add(1)} ${BUG}`);
    const tasks = [1, 2].map((value) => ({ id: `t${value}`, tool: "lab:append", args: { key: "k", value } }));
    const listed = await client.submit({ tasks, continues: failed.id }, WAIT);
    expect(listed.result).toEqual({ t1: { length: 1 }, t2: { length: 2 } });
    const last = await client.submit({ capability: "add_all", continues: listed.id }, WAIT);
    expect([last.result, written()]).toEqual([{ length: 3 }, [1, 2, 3]]);
  });

  test("gets an edited write as it was sent, and a result in the form that it asks for", async () => {
    const RAW = `await mcp.lab.append({ key: "k", value: 2 }, { raw: true });`;
    const asked = await run(`${add(1, "gated")} ${RAW} ${add(3)} ${BUG}`);
    const failed = await decide(asked, { action: "approve", args: [{ key: "k", value: 9 }] });
    const code = `${add(1, "gated")} const plain = ${add(2)} const raw = ${RAW.replace("2", "3")} return [plain, raw.structuredContent];`;
    const mended = await mend(failed, code);
    expect([mended.result, written()]).toEqual([
      [{ length: 2 }, { length: 3 }],
      [9, 2, 3],
    ]);
    expect(mended.editedCalls).toMatchObject([{ args: { value: 9 } }]);
  });

  test.each([{ permissionSet: "readonly" }, { tools: ["gated"] }])("is still held to %j", async (options) => {
    const failed = await run(`${add(1)} ${BUG}`);
    expect((await mend(failed, add(1), { options })).error.name).toBe("PermissionError");
  });

  test("is in doubt of what the other was, through a chain", async () => {
    const middle = await mend(await failInDoubt(run), BUG);
    const waiting = await mend(middle, `return ${add(1)}`);
    expect(waiting.pending).toMatchObject([{ kind: "in_doubt", audience: "person" }]);
    const resolved = await decide(waiting, { action: "resolve", value: "it did" });
    const last = await mend(resolved, `return ${add(1)}`);
    expect([last.result, written()]).toEqual(["it did", [1]]);
  });

  test("asks about a write to a session that is over", async () => {
    const waiting = await mend(await run(`${add(1, "session")} ${BUG}`), add(1, "session"));
    expect(waiting.pending).toMatchObject([{ kind: "repeat", reason: expect.stringContaining("session") }]);
  });

  test("is refused a run that has not ended, is unknown, is another tenant's or was erased", async () => {
    const waiting = await run(add(1, "gated"));
    const erased = await run(BUG);
    await client.request("DELETE", `/v1/runs/${erased.id}`);
    const stranger = await newTenant(client);
    await expect(mend(waiting, "1")).rejects.toMatchObject({ code: "not_finished" });
    await expect(mend({ id: "nothing" }, "1")).rejects.toMatchObject({ code: "not_found" });
    await expect(mend({ id: "a.*" }, "1")).rejects.toMatchObject({ code: "invalid_request" });
    await expect(mend(erased, "1")).rejects.toThrow(/was erased/);
    await expect(stranger.run("1", { continues: (await run(BUG)).id })).rejects.toThrow(/no run/);
  });

  test("has its writes counted as the original's when that is forked", async () => {
    const code = `if ((await ask.agent({ question: "?" })) === "no") ${BUG} ${add(1)}`;
    const failed = await decide(await run(code), { action: "answer", value: "no" });
    await mend(failed, add(1));
    const fork = await client.fork(failed.id, { decision: "d1", action: "answer", value: "yes" }, WAIT);
    expect([fork.pending, written()]).toMatchObject([
      [{ reason: expect.stringContaining("would repeat") }],
      [1],
    ]);
  });

  test("is what a late resume is told to be", async () => {
    const failed = await run(BUG);
    await expect(system.steer(failed, { type: "resume" })).rejects.toThrow(`continues: "${failed.id}"`);
  });
});

describe("undos", () => {
  test("a write that was taken over is undone if the mend fails, and the next mend makes it again", async () => {
    const first = await run(`${add(1)} ${BUG}`);
    const second = await mend(first, `${add(1)} ${UNDO} ${BUG}`);
    expect(toolsWritten()).toEqual(["append", "delete"]);
    await mend(second, add(1));
    expect(toolsWritten()).toEqual(["append", "delete", "append"]);
  });

  test("a write whose undo failed still stands", async () => {
    const failed = await run(`${add(1)} compensate({ tool: "lab:reject", args: { key: "k" } }); ${BUG}`);
    expect((await mend(failed, add(1))).status).toBe("completed");
    expect(toolsWritten()).toEqual(["append", "reject"]);
  });

  test("an undo that may have covered a write leads to a question", async () => {
    const second = await mend(await run(`${add(1)} ${BUG}`), `${UNDO} ${BUG}`);
    const waiting = await mend(second, add(1));
    expect(waiting.pending).toMatchObject([{ kind: "repeat", repeats: [{ status: "perhaps_undone" }] }]);
    await decide(waiting, { action: "retry" });
    expect(toolsWritten()).toEqual(["append", "delete", "append"]);
  });
});

describe("values that a program makes up", () => {
  test("random ones come out the same, through a chain", async () => {
    const code = `const id = crypto.randomUUID(); ${add("id")} ${add("Math.random()")}`;
    const mended = await mend(await mend(await run(`${code} ${BUG}`), BUG), `${code} return id;`);
    expect(written()).toEqual([mended.result, expect.any(Number)]);
  });

  test("an id that an earlier write has used is not given to another unasked", async () => {
    const failed = await run(`${add("crypto.randomUUID()")} ${BUG}`);
    const waiting = await mend(failed, `await mcp.lab.set({ key: crypto.randomUUID(), value: 2 });`);
    expect(waiting.pending).toMatchObject([{ kind: "repeat", reason: expect.stringContaining("random id") }]);
  });

  test("a write that differs only by the time leads to a question", async () => {
    const code = `const made = ${add("new Date().toISOString()")}`;
    const waiting = await mend(await run(`${code} ${BUG}`), `${code} return made;`);
    expect(waiting.pending).toMatchObject([{ kind: "repeat", audience: "agent" }]);
    const { id, result } = await decide(waiting, { action: "reuse" });
    expect([result, written().length, (await client.replay(id)).matches]).toEqual([{ length: 1 }, 1, true]);
  });

  test.each([
    "new Date().toISOString()",
    "Date.now()",
    'new Date().toISOString().replace(/[:.]/g, "-")',
    "(await mcp.lab.echo({ value: new Date().toISOString() })).value",
  ])("a loop of writes that hold %s leads to one question, and pairs each with its own", async (time) => {
    const loop = (list) =>
      `const all = []; for (const n of ${list}) { const made = ${add(`n + " at " + ${time}`)} all.push(made.length); }`;
    const waiting = await mend(
      await run(`${loop("[1, 2, 3]")} ${BUG}`),
      `${loop("[2, 1, 3, 4]")} return all;`,
    );
    const { id, result } = await decide(waiting, { action: "reuse" });
    expect([result, written().length, (await client.replay(id)).matches]).toEqual([[2, 1, 3, 4], 4, true]);
  });

  test("that answer does not cover a time other than the present", async () => {
    const code = (days) => add("Date.now()") + add(`Date.now() + ${days} * 864e5`);
    const waiting = await mend(await run(`${code(1)} ${BUG}`), code(2));
    expect((await decide(waiting, { action: "reuse" })).pending).toMatchObject([{ kind: "repeat" }]);
  });
});

describe.each([
  { log: "the embedded log", one: system, other: system },
  { log: "JetStream, with two of each service", one: replicas[0], other: replicas[1] },
])("on $log", ({ one, other }) => {
  test("of several mends at once, one sends what remains and the others are told of it", async () => {
    const failed = await one.run(`${add(1)} ${BUG}`);
    const tries = await Promise.all(
      [one, other, one, other].map((on) =>
        on.run(`${add(1)} ${add(2)}`, { continues: failed.id }).catch((error) => ({ error })),
      ),
    );
    const [winner, ...rest] = tries.filter(({ status }) => status === "completed");
    expect([written(), rest]).toEqual([[1, 2], []]);
    for (const lost of tries.filter((it) => it !== winner)) expect(lost.error.message).toContain(winner.id);
  });

  test("a later mend is pointed to the end of the chain, but a retry is the same run", async () => {
    const failed = await one.run(`${add(1)} ${BUG}`);
    const send = (on) =>
      on.client.submit({ code: BUG, continues: failed.id }, { ...WAIT, idempotencyKey: failed.id });
    const [second, again] = await Promise.all([send(one), send(other)]);
    const third = await one.run("1", { continues: second.id });
    expect([again.id, (await send(other)).id]).toEqual([second.id, second.id]);
    await expect(other.run("1", { continues: failed.id })).rejects.toMatchObject({
      code: "already_continued",
      message: expect.stringContaining(`Look at run ${third.id}`),
    });
  });

  test("a resend is stopped after a restart, and taking the result continues the failed run, once", async () => {
    const agent = await newAgent(one);
    const code = `${add(1)} ${add(2)} return ${add(3)}`;
    const failed = await agent.run(`${add(1)} ${add(2)} ${BUG}`);
    await other.restart();
    const [first, second] = [await agent.run(code), await agent.run(code)];
    expect(first.pending).toMatchObject([
      { kind: "repeat", audience: "agent", repeats: [{ run: failed.id, result: { length: 1 } }] },
    ]);
    expect(await agent.answer(first, "reuse")).toMatchObject({ result: { length: 3 }, continues: failed.id });
    expect((await agent.answer(second, "reuse")).error.message).toContain(first.id);
    expect([written(), (await one.client.replay(first.id)).matches]).toEqual([[1, 2, 3], true]);
  });
});

describe("an agent that resends", () => {
  test("is taught over MCP both to continue and to take the earlier result", async () => {
    const { call } = await connect(system, CLIENTS[0]);
    const ask = async (tool, input) => (await call(tool, input)).structuredContent;
    const code = `${add('"invoice"')} ${add('"reminder"')}`;
    const failed = await ask("execute", { code: `${add('"invoice"')} ${BUG}` });
    expect(failed.next).toContain(`continues: "${failed.id}"`);
    const stopped = await ask("execute", { code: `${code} ${BUG}` });
    const failedAgain = await ask("control", JSON.parse(/control\((.*)\)/.exec(stopped.next)[1]));
    const mended = await ask("execute", { code, continues: failedAgain.id });
    expect([mended.status, written()]).toEqual(["completed", ["invoice", "reminder"]]);
  });

  test("can have the write sent again, but only with the approval that policy asks", async () => {
    const agent = await newAgent();
    await decide(await agent.run(`${add(1, "gated")} ${BUG}`), { action: "approve" });
    const gated = await agent.answer(await agent.run(add(1, "gated")), "retry");
    expect([gated.pending, written()]).toMatchObject([[{ kind: "approval", audience: "person" }], [1]]);
    await decide(gated, { action: "approve" });
    expect(written()).toEqual([1, 1]);
  });

  test("is asked once about writes that go together, and may refuse them", async () => {
    const agent = await newAgent();
    const both = `await Promise.all([1, 1].map((value) => mcp.lab.append({ key: "k", value })));`;
    await agent.run(`${both} ${BUG}`);
    const waiting = await agent.run(both);
    expect(waiting.pending.map(({ repeats }) => repeats.length)).toEqual([2]);
    expect([(await agent.answer(waiting, "reject")).error.name, written()]).toEqual([
      "PermissionError",
      [1, 1],
    ]);
  });

  test("is stopped although the write has a new random id, or it continues some other run", async () => {
    const agent = await newAgent();
    const code = add("crypto.randomUUID()");
    await agent.run(`${code} ${BUG}`);
    const unrelated = await agent.run(BUG);
    for (const rest of [{}, { continues: unrelated.id }])
      expect((await agent.run(code, rest)).pending).toMatchObject([{ kind: "repeat" }]);
  });

  test.each(["retry", "reuse"])("cannot settle a doubt by answering %s", async (action) => {
    const agent = await newAgent();
    await failInDoubt(agent.run);
    const doubted = await agent.answer(await agent.run(add(1)), action);
    expect([doubted.pending, written()]).toMatchObject([[{ kind: "in_doubt", audience: "person" }], [1]]);
  });

  test("is not stopped by another write, an undone one, a completed run's or another key's", async () => {
    const [agent, neighbour] = [await newAgent(), await newAgent()];
    await agent.run(`${add(1)} ${BUG}`);
    await agent.run(`${add(2)} ${UNDO} ${BUG}`);
    await agent.run(add(3));
    await neighbour.run(`${add(4)} ${BUG}`);
    expect((await agent.run([2, 3, 4, 5].map((value) => add(value)).join(""))).status).toBe("completed");
  });
});
