import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { sharedSystem } from "../../support/shared.ts";
import { startSystem, WAIT } from "../../support/system.ts";

const { client, lab, run, decide, ended, written } = await sharedSystem();
const APPEND = `await mcp.gated.append({ key: "k", value: 1 });`;

describe("approvals", () => {
  test("show the real arguments and the gated calls still to come", async () => {
    const waiting = await run(
      `const n = 20 + 1;\nawait mcp.gated.set({ key: "k", value: n * 2 });\nawait mcp.gated.delete({ key: "k" });`,
    );
    expect(waiting.pending).toMatchObject([
      {
        kind: "approval",
        audience: "person",
        calls: [{ tool: "gated:set", args: { key: "k", value: 42 }, line: 2 }],
        upcoming: [{ tool: "gated:delete", line: 3 }],
      },
    ]);
    expect([waiting.status, lab.calls]).toEqual(["waiting", []]);
  });

  test("a grant lets a loop of fifty writes through on one review, and no more", async () => {
    const first = await run(
      `for (let value = 0; value < 51; value++) await mcp.gated.append({ key: "k", value });`,
    );
    const second = await decide(first, { action: "approve", grant: 49 });
    expect([second.status, lab.writes.length]).toEqual(["waiting", 50]);
    expect((await decide(second, { action: "approve" })).status).toBe("completed");
  });

  test("work once, also for the same call made again", async () => {
    const second = await decide(await run(APPEND + APPEND), { action: "approve" });
    expect([second.status, written()]).toEqual(["waiting", [1]]);
  });

  test("a gated call that is left un-awaited is finished before the run is", async () => {
    const done = await decide(await run(`mcp.gated.append({ key: "k", value: 1 }); return "early";`), {
      action: "approve",
    });
    expect([done.result, written()]).toEqual(["early", [1]]);
  });

  test("a run that fails withdraws its decisions and reports the writes never sent", async () => {
    const { id } = await run(
      `await Promise.all([mcp.gated.set({ key: "k" }), mcp.lab.fail({ message: "no" })]);`,
    );
    const failed = await ended(id);
    expect(failed).toMatchObject({ status: "failed", pending: [], unsentWrites: [{ tool: "gated:set" }] });
    await expect(client.decide(id, "d1", { action: "approve" })).rejects.toMatchObject({
      code: "already_decided",
    });
    expect(lab.writes).toEqual([]);
  });

  test("can be remembered, so that the tool stops asking", async () => {
    const code = `await mcp.gated.delete({ key: "a" }); await mcp.gated.delete({ key: "b" });`;
    expect((await decide(await run(code), { action: "approve", remember: "always_allow" })).status).toBe(
      "completed",
    );
    await client.request("DELETE", "/v1/policy/amendments/gated:delete");
    expect((await run(code)).status).toBe("waiting");
  });
});

describe("questions", () => {
  test("can be asked many times, and stay open until an answer fits", async () => {
    const first = await run(`
      const colour = await ask.human({ question: "Which?", choices: ["red", "blue"] });
      return [colour, await ask.agent({ question: "Sure?", schema: { type: "boolean" } })];`);
    await expect(decide(first, { action: "answer", value: "green" })).rejects.toMatchObject({
      code: "invalid_answer",
    });
    const second = await decide(first, { action: "answer", value: "blue" });
    expect(second.pending).toMatchObject([{ kind: "question", audience: "agent", question: "Sure?" }]);
    expect((await decide(second, { action: "answer", value: false })).result).toEqual(["blue", false]);
  });

  test("one whose schema cannot be compiled throws, and nobody is asked", async () => {
    const view = await run(`
      const schema = { properties: { a: { $ref: "#/nowhere" } } };
      try { await ask.human({ question: "Well?", schema }); }
      catch (error) { return [error instanceof TypeError, error.message]; }`);
    expect(view).toMatchObject({ pending: [], result: [true, expect.stringMatching(/compiled.*nowhere/)] });
    expect((await client.replay(view.id)).matches).toBe(true);
  });

  test("one that loses a race against a timer is withdrawn", async () => {
    const { id } = await run(`
      return Promise.race([ask.human({ question: "Quick?" }), new Promise((r) => setTimeout(r, 30, "too slow"))]);`);
    expect(await ended(id)).toMatchObject({ result: "too slow", pending: [] });
  });
});

describe("modes", () => {
  const code = `const { value } = await mcp.lab.echo({ value: 2 });\nawait mcp.lab.set({ key: "k", value });`;

  test("interactive asks a person before each layer, and a rejection aborts", async () => {
    const first = await run(code, { options: { mode: "interactive" } });
    expect([first.pending[0].audience, first.pending[0].layer.index, lab.calls]).toEqual(["person", 0, []]);
    const second = await decide(first, { action: "approve" });
    expect([(await decide(second, { action: "reject" })).status, lab.calls.length]).toEqual(["aborted", 1]);
  });

  test("guided shows the agent a layer's results, and turns to a person when it is unsure", async () => {
    const guided = await run(code, { options: { mode: "guided" } });
    const [{ id, audience, layer }] = guided.pending;
    expect([audience, Object.values(layer.results)]).toEqual(["agent", [{ value: 2 }]]);
    const agent = client.withRole("agent");
    const passed = await agent.decide(guided.id, id, { action: "approve", confidence: 0.4 }, WAIT);
    expect([passed.pending[0].audience, lab.writes]).toEqual(["person", []]);
    await expect(agent.decide(guided.id, passed.pending[0].id, { action: "approve" })).rejects.toMatchObject({
      code: "forbidden",
    });
    expect((await decide(passed, { action: "approve" })).status).toBe("completed");
  });
});

test("an approval expires to a rejection, also across a restart, and is then refused with the reason", async () => {
  await using hasty = await startSystem({ config: { decisions: { expireAfterMs: 3200 } } });
  const waiting = await hasty.run(`try { ${APPEND} } catch (error) { return error.message; }`);
  await hasty.restart();
  const { result } = await hasty.ended(waiting.id);
  await expect(hasty.client.decide(waiting.id, "d1", { action: "approve" })).rejects.toMatchObject({
    code: "already_decided",
    message: expect.stringContaining("expired"),
  });
  expect([result, hasty.lab.writes]).toEqual(["The call to gated:append expired before anyone decided.", []]);
});

test("a signed webhook announces each decision, and is tried again when it fails", async () => {
  const secret = "a secret of enough length";
  const posts = [];
  await using hook = createServer(async (request, response) => {
    posts.push({ headers: request.headers, body: await text(request) });
    response.writeHead(posts.length === 1 ? 503 : 204).end();
  }).listen(0, "127.0.0.1");
  await once(hook, "listening");
  const webhook = { url: `http://127.0.0.1:${hook.address().port}/`, secret };
  const http = { publicUrl: "https://reprise.example/" };
  await using announcing = await startSystem({ config: { decisions: { webhook }, http } });
  const waiting = await announcing.run(APPEND);
  await until(() => posts.length === 2);

  const { headers, body } = posts[1];
  const signed = `${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`;
  expect(headers["webhook-signature"]).toBe(
    `v1,${createHmac("sha256", secret).update(signed).digest("base64")}`,
  );
  expect(JSON.parse(body)).toEqual({
    type: "decision.opened",
    tenant: "default",
    run: waiting.id,
    url: `https://reprise.example/ui/runs/${waiting.id}`,
    decision: waiting.pending[0],
  });
});
