import { GatewayClient } from "@reprise/client";
import { freePort, Lab, until } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { shared, sharedSystem } from "../../support/shared.ts";
import { CORE_SERVICES, OPERATOR_KEY, startSystem } from "../../support/system.ts";

const REPLY_CHARS = 20_000;
const [HTTP, STDIO] = CLIENTS;
const WRITE = `return await mcp.gated.append({ key: "k", value: 1 });`;

const system = await sharedSystem();

describe.each(CLIENTS)("SDK $sdk over $over, revision $revision", (kind) => {
  test("lists three tools, finds an upstream one and runs a program that calls it", async () => {
    const { client, call } = await connect(system, kind);
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
      "discover",
      "execute",
      "control",
    ]);
    const found = await call("discover", { intent: "lab:get-user" });
    expect(found.content[0].text).toContain(
      'mcp.lab["get-user"](input?: Record<string, unknown>): Promise<unknown>',
    );
    const reply = await call("execute", {
      code: "return (await mcp.lab.getUser(args)).name;",
      args: { id: 3 },
    });
    expect(reply.structuredContent).toMatchObject({
      status: "completed",
      result: "陈",
      logs: [],
      pending: [],
    });
    expect([JSON.parse(reply.content[0].text), reply.isError]).toEqual([reply.structuredContent, undefined]);
  });

  test("a syntax error is a tool error with its position, and nothing is called", async () => {
    const { call } = await connect(system, kind);
    const { isError, structuredContent } = await call("execute", {
      code: "await mcp.lab.users();\nconst = ;",
    });
    expect([isError, system.lab.calls]).toEqual([true, []]);
    expect(structuredContent.error).toMatchObject({ name: "SyntaxError", line: 2, column: 7 });
    expect(structuredContent.next).toContain("Line 2 is: const = ;");
  });

  test("an image arrives as an image block, not as text", async () => {
    const { call } = await connect(system, kind);
    const { content, structuredContent } = await call("execute", {
      code: "return { chart: await mcp.lab.chart.render() };",
    });
    expect(content.slice(1)).toEqual([{ type: "image", data: "aGk=", mimeType: "image/png" }]);
    expect(content[0].text + JSON.stringify(structuredContent)).not.toContain("aGk=");
  });

  test("control can never approve, even with the operator's key", async () => {
    const { call, execute, control } = await connect(system, kind);
    const { id, pending, next } = await execute(WRITE);
    expect(next).toContain(`reprise watch ${id}`);
    expect(next).toContain(` ${system.client.url}/ui/runs/${id} `);
    const approveBy = async (action) =>
      (await call("control", { run: id, action, decision: pending[0].id, answer: { action: "approve" } }))
        .content[0].text;
    expect(await approveBy("answer")).toMatch(/^forbidden: /);
    expect(system.lab.writes).toEqual([]);
    const waited = control(id, "wait");
    await system.client.decide(id, pending[0].id, { action: "approve" });
    expect((await waited).result).toEqual({ length: 1 });
    expect([await approveBy("fork"), system.lab.writes.length]).toEqual([
      expect.stringMatching(/^forbidden: /),
      1,
    ]);
  });
});

describe.each([HTTP, STDIO])("over $over", (kind) => {
  test("a 3 MB result gives a bounded reply and a handle to all of it", async () => {
    const { call, control } = await connect(system, kind);
    const reply = await call("execute", {
      code: `const text = await mcp.lab.big({ bytes: 3e6 }); return { size: text.length, text };`,
    });
    const { id, result, cut } = JSON.parse(reply.content[0].text);
    expect(reply.content[0].text.length).toBeLessThanOrEqual(REPLY_CHARS);
    expect([result, cut[0].path, cut[0].preview.size]).toEqual([undefined, "/result", 3e6]);
    const first = await control(id, "page", { path: "/result/text" });
    expect([first.chars, first.text.length]).toEqual([3e6, first.nextOffset]);
    expect((await control(id, "page", { offset: first.chars })).text).toMatch(/^x+"}$/);
  });

  test("the agent answers its own question, forks on it and reads the state", async () => {
    const { execute, control } = await connect(system, kind);
    const run = await execute(`return await ask.agent({ question: "Which?", choices: ["a", "b"] });`);
    expect(run.next).toContain('"action":"answer"');
    const answering = (value) => ({ decision: run.pending[0].id, answer: { action: "answer", value } });
    expect((await control(run.id, "answer", answering("a"))).result).toBe("a");
    expect(await control(run.id, "fork", answering("b"))).toMatchObject({
      result: "b",
      forkOf: { run: run.id },
    });
    expect((await control(run.id, "state")).decisions).toMatchObject([{ value: "a" }]);
  });

  test("the agent aborts a run", async () => {
    const { execute, control } = await connect(system, kind);
    const { id } = await execute(WRITE);
    expect((await control(id, "command", { command: { type: "abort" } })).status).toBe("aborted");
  });

  test("a mistake is explained so that a model can mend it", async () => {
    const { call, execute } = await connect(system, kind);
    const textOf = async (name, input) => (await call(name, input)).content[0].text;
    expect(await textOf("execute", { program: "return 1;" })).toMatch(/There is no key "program"/);
    expect(await textOf("control", { run: "r", action: "approve" })).toMatch(/action: .*wait/);
    expect(await textOf("control", { run: "nothing", action: "wait" })).toBe(
      'not_found: There is no run "nothing".',
    );
    const misspelt = await execute("return await mcp.lab.usres();");
    expect([misspelt.error.message, misspelt.next]).toEqual([
      expect.stringContaining("users"),
      expect.stringContaining("discover"),
    ]);
    expect((await execute("return await fetch('x');")).next).toContain("through tools");
    expect((await execute("return 1;", { tasks: null, args: null })).result).toBe(1);
    await expect(call("lab:users", {})).rejects.toThrow(/call them in execute/);
  });
});

test("a slow tool gives the agent a handle, and the run goes on", async () => {
  const release = system.lab.hold("users");
  const hasty = await connect(system, STDIO, { waitMs: 50 });
  const { id, status, next } = await hasty.execute("return (await mcp.lab.users()).length;");
  expect([status, next]).toEqual([
    "running",
    expect.stringContaining(`control({"run":"${id}","action":"wait"})`),
  ]);
  release();
  const patient = await connect(system, HTTP);
  expect([(await patient.control(id, "wait")).result, system.lab.calls.length]).toEqual([4, 1]);
});

test("execute, sent again with its key while a write is in doubt, is the same run", async () => {
  await using lab = await new Lab().listen();
  await using slow = await startSystem({
    lab,
    config: { mcpServers: { lab: { url: lab.url, timeoutMs: 1500 }, gated: { url: lab.url } } },
  });
  lab.hold("append");
  const request = [`return await mcp.lab.append({ key: "k", value: 1 });`, { idempotencyKey: "clé 100%" }];
  const first = await (await connect(slow, HTTP)).execute(...request);
  const second = await (await connect(slow, STDIO)).execute(...request);
  expect([second.id, second.pending[0].kind, lab.writes.length]).toEqual([first.id, "in_doubt", 1]);
});

describe("with a learner", async () => {
  const field = { type: "string", description: "A field of the report. ".repeat(20) };
  const properties = Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`field_${index}`, field]));
  const tools = Array.from({ length: 15 }, (_, index) => ({
    name: `report${index}`,
    description: "Writes a report",
    inputSchema: { type: "object", properties },
  }));
  const [lab, reports] = [shared(await new Lab().listen()), shared(await new Lab(tools).listen())];
  const mcpServers = { lab: { url: lab.url }, gated: { url: lab.url }, reports: { url: reports.url } };
  const learning = await sharedSystem({
    lab,
    services: [...CORE_SERVICES, "learner"],
    config: { mcpServers },
  });

  test("fifteen tools with huge schemas give a bounded reply that names them all", async () => {
    const { call } = await connect(learning, HTTP);
    const { content, structuredContent } = await call("discover", { intent: "write a report", limit: 15 });
    expect(Math.max(content[0].text.length, JSON.stringify(structuredContent).length)).toBeLessThanOrEqual(
      REPLY_CHARS,
    );
    expect(structuredContent.tools.length + structuredContent.more.length).toBe(15);
    const [one] = (await call("discover", { intent: structuredContent.more[0] })).structuredContent.tools;
    expect(one.signature).toMatch(/A field of the report.*field_99\?: string/);
  });

  test("a saved write shows what is fixed in it, and is not offered for another subject", async () => {
    const { call, execute, control } = await connect(learning, HTTP);
    const code = "const dir = '/d'; await mcp.lab.set({ key: `${dir}/draft`, value: true });";
    const { id } = await execute(code, { intent: "mark the shared draft as checked" });
    const { name, signature } = await control(id, "save");
    expect(signature).toContain('Can write. Fixed in its code: "/d", "/draft"');
    const offered = async (intent) => (await call("discover", { intent })).structuredContent.capabilities;
    expect(await offered("mark the shared draft checked")).toMatchObject([{ name }]);
    expect(await offered("mark the shared budget as checked")).toEqual([]);
    const { result } = await execute("return mcp.std.cap_code(args);", { args: { name } });
    expect([result, (await offered(name))[0].code]).toEqual([expect.stringContaining("/draft"), result]);
  });

  test("a program that worked after a search is the next search's example, and its mend a warning", async () => {
    const { call, execute } = await connect(learning, HTTP);
    const intent = "append a value to the list under a key";
    const before = await call("discover", { intent });
    const failed = await execute(
      'await mcp.lab.append({ key: "quill", value: (await mcp.lab.users()).all.length });',
    );
    const code = 'await mcp.lab.append({ key: "quill", value: (await mcp.lab.users()).flat().length });';
    await execute(code, { continues: failed.id });
    const { content, structuredContent } = await until(async () => {
      const after = await call("discover", { intent });
      return after.structuredContent.example && after;
    });
    expect(content[0].text).toContain(code.replace('"quill"', "args.key"));
    expect(structuredContent.tools.length).toBeLessThan(before.structuredContent.tools.length);

    const writes = lab.writes.length;
    const { code: example } = structuredContent.example;
    expect((await execute(example)).error.message).toBe("Give args { key: string }");
    expect(lab.writes).toHaveLength(writes);
    expect((await execute(example, { args: { key: "k" } })).status).toBe("completed");
    expect((await call("discover", { intent: "lab:users" })).content[0].text).toMatch(
      /^\/\/ A program failed on its result before, .* used \.flat\.$/m,
    );
  });

  test("save keeps a run as a capability, which the next program can call", async () => {
    for (const kind of [HTTP, STDIO]) {
      const { execute, control } = await connect(learning, kind);
      const code =
        kind === HTTP
          ? "return (await mcp.lab.users()).length;"
          : "return (await mcp.lab.users()).at(-1).id;";
      const { id } = await execute(code, { intent: "count the employees" });
      const name = `count_${kind.over}`;
      const { signature } = await control(id, "save", {
        name,
        intent: `give the headcount over ${kind.over}`,
      });
      expect(signature).toMatch(new RegExp(`give the headcount[^]*capabilities.${name}\\(`));
      expect((await execute(`return await capabilities.${name}();`)).result).toBe(4);
    }
  });
});

describe("on stdio", () => {
  test("the handshake and the list of tools do not wait for the gateway", async () => {
    const { client } = await connect(system, STDIO, { connect: () => new Promise(() => {}) });
    expect((await client.listTools()).tools).toHaveLength(3);
  });

  test("a gateway that cannot start is reported, and one that has gone away is found again", async () => {
    const gone = new GatewayClient({ url: `http://127.0.0.1:${await freePort()}`, key: OPERATOR_KEY });
    const found = [undefined, undefined, gone, system.client];
    const { call, execute } = await connect(system, STDIO, {
      connect: async () => found.shift() ?? Promise.reject(new Error("reprise.yaml has a fault")),
    });
    expect(await call("discover", { intent: "x" })).toMatchObject({
      isError: true,
      content: [{ text: "reprise.yaml has a fault" }],
    });
    expect((await execute("return 1;")).result).toBe(1);
  });
});

test.each([HTTP, STDIO])(
  "a 64-bit id in the arguments is recorded with its digits, over $over",
  async (kind) => {
    const { execute } = await connect(system, kind);
    const headers = { authorization: `Bearer ${OPERATOR_KEY}` };
    const text = '{"id":12345678901234567890}';
    for (const args of [{ id: JSON.rawJSON("12345678901234567890") }, text]) {
      const { id } = await execute("return 1;", { args });
      const events = await fetch(`${system.client.url}/v1/runs/${id}/events`, { headers });
      expect(await events.text()).toContain(`"args":${text}`);
    }
  },
);

test("a gateway that stops gives a waiting agent its handle", async () => {
  await using stopping = await startSystem();
  const { execute } = await connect(stopping, HTTP);
  const reply = execute("await mcp.lab.users(); await new Promise((wake) => setTimeout(wake, 600_000));");
  await until(() => stopping.lab.calls.length === 1);
  await stopping.restart();
  expect((await reply).status).toBe("running");
});

test.each([
  ['{"jsonrpc": "2.0", ', 400, -32_700, /not JSON/],
  [`${"[".repeat(600)}${"]".repeat(600)}`, 413, -32_600, /nested too deeply/],
  [`${"[".repeat(20_000)}12345678901234567890${"]".repeat(20_000)}`, 413, -32_600, /nested too deeply/],
])("a body that cannot be read is JSON-RPC's own error (%#)", async (body, status, code, message) => {
  const headers = { authorization: `Bearer ${OPERATOR_KEY}`, "content-type": "application/json" };
  const response = await fetch(`${system.client.url}/mcp`, { method: "POST", headers, body });
  const error = { code, message: expect.stringMatching(message) };
  expect([response.status, await response.json()]).toEqual([status, { jsonrpc: "2.0", id: null, error }]);
});

test("a missing await in a result is an error that says so, and a Map needs no hint", async () => {
  const { execute } = await connect(system, STDIO);
  expect(await execute("return { users: mcp.lab.users() }", { check: false })).toMatchObject({
    status: "failed",
    error: { name: "TypeError", message: expect.stringMatching(/result\.users .*await/) },
  });
  expect(await execute("return new Map([[1, 2]])")).not.toHaveProperty("next");
});

test("with no learner, a failed run shows the types that it met, also when its results are too large to show", async () => {
  const { call } = await connect(system, HTTP);
  const code = `for (let i = 0; i < 20; i++) await mcp.lab.big({ bytes: 5000 });
    return (await mcp.lab.page()).rows.length;`;
  const { structuredContent, content } = await call("execute", { code });
  expect(structuredContent.shapes).toEqual([
    { tool: "lab:page", type: "/** observed */ { items: number[]; next: number }" },
    { tool: "lab:big", type: "/** observed: text, not JSON */ string" },
  ]);
  expect(structuredContent.results).toBeUndefined();
  expect(content[0].text.length).toBeLessThanOrEqual(REPLY_CHARS);
});

test("a reply sums up a run's writes, and the list is a page away", async () => {
  const { call } = await connect(system, STDIO);
  const reply = (await call("execute", { code: `await mcp.lab.set({ key: "summed" });` })).structuredContent;
  expect([reply.changed, reply.changes]).toEqual(["Writes: 1 made.", undefined]);
  const page = await call("control", {
    run: reply.id,
    action: "page",
    path: "/changes/writes/calls/0/target",
  });
  expect(page.structuredContent.text).toBe("summed");
});
