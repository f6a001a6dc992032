import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import { Lab, until } from "@reprise/testing";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { shared, sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY } from "../../support/system.ts";
import { issueKey, newTenant } from "../../support/tenants.ts";
import { startFixture } from "./conformance/fixture-server.ts";

const [, STDIO, , , HTTP_2026, STDIO_2026] = CLIENTS;
const APPEND = {
  name: "append",
  title: "Append",
  description: "Append a value",
  inputSchema: { type: "object", properties: { value: {} }, required: ["value"] },
  outputSchema: { type: "object", properties: { length: { type: "integer" } }, required: ["length"] },
  annotations: { readOnlyHint: false, openWorldHint: false },
};
const READS = ["echo", "chart.render", "fail", "users"].map((name) => ({
  name,
  inputSchema: { type: "object" },
  annotations: { readOnlyHint: true },
}));
const lab = shared(await new Lab([APPEND, ...READS]).listen());
const fixture = shared(await startFixture());
const system = await sharedSystem({
  lab,
  config: {
    mcpServers: {
      lab: {
        url: lab.url,
        expose: ["append", "echo", "fail", "users", "absent", { tool: "chart.render", as: "chart" }],
      },
      gated: { url: lab.url, expose: ["append"] },
      fixture: { ...fixture.entry, expose: ["test_tool_with_progress"] },
    },
    permissions: {
      lab: { approvalMode: "auto", tools: { users: { approvalMode: "deny" } } },
      gated: { approvalMode: "writes" },
      fixture: { approvalMode: "auto" },
    },
    tenantServers: { allow: ["127.0.0.1"] },
  },
});
beforeEach(() => lab.reset());

const runOf = (reply) => system.client.run(reply._meta["reprise/run"].id);
const approving = () => ({ action: "accept", content: { decision: "approve" } });
const exposedIn = async (client) => (await client.listTools()).tools.slice(3).map(({ name }) => name);

describe.each(CLIENTS)("SDK $sdk over $over, revision $revision", (kind) => {
  test("exposed tools are listed and answer as their server does", async () => {
    const { client, call } = await connect(system, kind);
    expect(await exposedIn(client)).toEqual([
      "fixture__test_tool_with_progress",
      "gated__append",
      "lab__append",
      "chart",
      "lab__echo",
      "lab__fail",
    ]);
    expect((await client.listTools()).tools).toContainEqual({ ...APPEND, name: "lab__append" });
    expect(await call("chart", {})).toMatchObject(await lab.call("chart.render"));
    expect(await call("lab__echo", { value: "" })).toMatchObject(await lab.call("echo", { value: "" }));
    expect(await call("lab__fail", { message: "No." })).toMatchObject(
      await lab.call("fail", { message: "No." }),
    );
    expect((await call("lab__users", {})).content[0].text).toContain("PermissionError");
    await expect(call("gated__echo", {})).rejects.toThrow("There is no tool gated__echo");
  });

  test("a call that waits is made once, however often it is repeated", async () => {
    const { client, call } = await connect(system, kind);
    await client.listTools();
    const first = await call("gated__append", { value: 1 });
    expect(first).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("reprise watch") }],
    });
    const second = call("gated__append", { value: 1 });
    await system.decide(await runOf(first), { action: "approve" });
    expect(await second).toMatchObject({ structuredContent: { length: 1 } });

    const anew = await call("gated__append", { value: 1 });
    await system.decide(await runOf(anew), { action: "reject", reason: "Once is enough." });
    expect((await call("gated__append", { value: 1 })).content[0].text).toContain("Once is enough.");
    expect(system.written()).toEqual([1]);
  });

  test("a long program and an exposed tool report progress", async () => {
    const { client } = await connect(system, kind);
    const heard = [];
    const callTool = (name, input) => {
      const options = { onprogress: (report) => void heard.push(report) };
      return client.callTool(
        { name, arguments: input },
        ...(kind.sdk === "v1" ? [undefined, options] : [options]),
      );
    };
    const release = lab.hold("append");
    const reply = callTool("execute", { code: "await mcp.lab.append(await mcp.lab.echo({ value: 1 }));" });
    await until(() => heard.some(({ message }) => message === "Calling lab:append (1 call done)"));
    release();
    expect((await reply).structuredContent.status).toBe("completed");
    expect(heard.splice(0).every(({ progress }, index) => progress === index + 1)).toBe(true);

    await callTool("fixture__test_tool_with_progress", {});
    expect(heard).toContainEqual({ progress: 50, total: 100 });
    expect(heard.every(({ progress }, index) => progress > (heard[index - 1]?.progress ?? -1))).toBe(true);
  });
});

test.each([STDIO, HTTP_2026, STDIO_2026])(
  "a form approves an exposed call: $over, $revision",
  async (kind) => {
    const { call } = await connect(system, kind, { person: approving });
    for (const length of [1, 2])
      expect(await call("gated__append", { value: 2 })).toMatchObject({ structuredContent: { length } });
  },
);

test("a call whose outcome came through control is a new one the next time", async () => {
  const { call, control } = await connect(system, STDIO, { waitMs: 50 });
  const release = lab.hold("append");
  const { id } = await runOf(await call("lab__append", { value: 3 }));
  release();
  await system.ended(id);
  await control(id, "wait");
  await system.ended((await runOf(await call("lab__append", { value: 3 }))).id);
  expect(system.written()).toEqual([3, 3]);
});

test("the learner is given what an exposed tool returns as a plain call's value", async () => {
  const { call } = await connect(system, STDIO);
  const { id } = await runOf(await call("lab__echo", { value: { learned: 1 } }));
  const { calls } = await system.client.request("GET", `/v1/runs/${id}/trace`);
  expect(calls[0]).toMatchObject({ result: { value: { learned: 1 } }, toolDigest: expect.any(String) });
});

test("Mcp-Param headers must agree with an exposed tool's arguments", async () => {
  const region = { type: "string", "x-mcp-header": "Region" };
  const inputSchema = { type: "object", properties: { region } };
  await using routed = await new Lab([{ name: "query", inputSchema }]).listen();
  const tenant = await newTenant(system.client);
  await tenant.client.request("PUT", "/v1/servers/db", { body: { url: routed.url, expose: ["query"] } });
  await tenant.client.request("PUT", "/v1/policy/servers/db", { body: { approvalMode: "auto" } });
  const statusWith = async (headers) => {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const params = { name: "db__query", arguments: { region: "eu" }, _meta };
    const reply = await fetch(new URL("/mcp", system.client.url), {
      method: "POST",
      headers: {
        authorization: `Bearer ${tenant.key}`,
        accept: "application/json, text/event-stream",
        "content-type": "application/json",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": params.name,
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
    await reply.text();
    return reply.status;
  };
  expect([await statusWith({}), await statusWith({ "mcp-param-region": "us" })]).toEqual([400, 400]);
  expect(await statusWith({ "mcp-param-region": "eu" })).toBe(200);
  expect(routed.calls).toHaveLength(1);
});

test("long integers keep their digits both ways", async () => {
  const exact = await newTenant(system.client);
  const url = new URL("/mcp", system.client.url);
  await exact.client.request("PUT", "/v1/servers/f", { body: { ...fixture.entry, expose: ["long_id"] } });
  await exact.client.request("PUT", "/v1/policy/servers/f", { body: { approvalMode: "auto" } });
  const reply = await fetch(url, {
    method: "POST",
    headers: {
      authorization: `Bearer ${exact.key}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"f__long_id","arguments":{"id":9007199254740993}}}',
  });
  const text = await reply.text();
  expect(text).toContain('"structuredContent":{"id":1152921504606847123}');
  const { events } = await exact.client.events(/"id":"(\w+)"/.exec(text)[1]);
  expect(JSON.stringify(events.find(({ type }) => type === "call.requested").args)).toBe(
    '{"id":9007199254740993}',
  );
});

test("a tenant exposes its own tools, is told of the change, and hears of a name that is wrong", async () => {
  const tenant = await newTenant(system.client);
  const { client } = await connect(system, HTTP_2026, { key: tenant.key });
  const heard = [];
  client.fallbackNotificationHandler = async ({ method }) => void heard.push(method);
  await tenant.client.request("PUT", "/v1/servers/own", { body: { url: lab.url } });
  await client.listen({ toolsListChanged: true });
  expect(await exposedIn(client)).toEqual([]);
  const body = { url: lab.url, expose: ["echo", "absent"] };
  const view = await tenant.client.request("PUT", "/v1/servers/own", { body, headers: { "if-match": "*" } });
  expect(view.warnings).toEqual([expect.stringContaining('"absent"')]);
  await until(() => heard.includes("notifications/tools/list_changed"));
  expect(await exposedIn(client)).toEqual(["own__echo"]);
});

describe("tasks", () => {
  async function withTasks({ key = OPERATOR_KEY, capabilities = {} } = {}) {
    const tasks = new TasksClientExtension();
    const options = {
      capabilities,
      extensions: [tasks],
      versionNegotiation: { mode: { pin: "2026-07-28" } },
    };
    const client = new Client({ name: "test", version: "1" }, options);
    const requestInit = { headers: { authorization: `Bearer ${key}` } };
    await client.connect(
      new StreamableHTTPClientTransport(new URL("/mcp", system.client.url), { requestInit }),
    );
    onTestFinished(() => client.close());
    return tasks;
  }

  /** Gives the id of a task whose program goes on to `code`. */
  async function taskBefore(tasks, code: string): Promise<string> {
    const release = lab.hold("echo");
    const { task } = await tasks.callTool({
      name: "execute",
      arguments: { code: `await mcp.lab.echo(); ${code}` },
    });
    release();
    return task.taskId;
  }

  const settled = (tasks, id: string) => tasks.waitFor(id, { pollIntervalMs: 50 });

  test("a task is its run: it outlives a restart, asks in a form, and is its key's alone", async () => {
    const tasks = await withTasks({ capabilities: { elicitation: { form: {} } } });
    const id = await taskBefore(tasks, "return await mcp.gated.append({ value: 4 });");
    await system.untilEvent(id, "run.waiting");
    await system.restart();
    const other = await withTasks({ key: (await issueKey(system.client, "admin")).key });
    await expect(other.get(id)).rejects.toThrow("Task not found");
    await expect(other.cancel(id)).rejects.toThrow("Task not found");
    await expect(tasks.get("no such task")).rejects.toThrow("Task not found");
    expect(await (await withTasks()).get(id)).toMatchObject({
      status: "working",
      statusMessage: expect.stringContaining(`reprise watch ${id}`),
    });

    const { inputRequests } = await tasks.get(id);
    await tasks.update(id, { [Object.keys(inputRequests)[0]]: approving() });
    expect((await settled(tasks, id)).result.structuredContent).toMatchObject({ id, result: { length: 1 } });
  });

  test("cancelling aborts the run", async () => {
    const tasks = await withTasks();
    const id = await taskBefore(tasks, "await mcp.gated.append({ value: 5 });");
    await tasks.cancel(id);
    expect((await settled(tasks, id)).status).toBe("cancelled");
    expect([(await system.ended(id)).status, system.written()]).toEqual(["aborted", []]);
  });

  test("a question for the agent ends the task", async () => {
    const tasks = await withTasks();
    const { result } = await settled(tasks, await taskBefore(tasks, 'await ask.agent("Which?");'));
    expect(result.structuredContent.next).toContain("The run waits for you");
  });

  test("the task of an exposed tool ends in the tool's own result", async () => {
    const tasks = await withTasks();
    const release = lab.hold("append");
    const { task } = await tasks.callTool({ name: "lab__append", arguments: { value: 6 } });
    release();
    expect((await settled(tasks, task.taskId)).result.structuredContent).toEqual({ length: 1 });
  });
});
