// What upstream servers do, as a run sees it.
import type { Answer, RunView } from "@reprise/contracts";
import { SERVICE_NAMES } from "@reprise/server";
import { until } from "@reprise/testing";
import { expect, it } from "vitest";
import { MockServer, said, toolsNamed } from "../../../services/executor/src/tools/fixtures/mock-server.ts";
import { startSystem, type System } from "../../support/system.ts";

function systemWith(mock: MockServer, policy: object, entry: object = {}): Promise<System> {
  return startSystem({
    config: { mcpServers: { mock: { url: mock.url, ...entry } }, permissions: { mock: policy } },
  });
}

async function decide({ client }: System, run: RunView, answer: Answer): Promise<RunView> {
  await client.decide(run.id, run.pending[0]!.id, answer);
  return until(async () => {
    const now = await client.run(run.id);
    return now.status !== "running" && now.pending[0]?.id !== run.pending[0]!.id && now;
  });
}

it("isError with structured details: catchable, and on the error and in the journal", async () => {
  const mock = await MockServer.start();
  mock.onCall = (call) =>
    call.answer({ ...said("Over quota"), isError: true, structuredContent: { retryIn: 41 } });
  await using system = await systemWith(mock, { approvalMode: "auto" });

  const run = await system.run(
    "try { await mcp.mock.work(); } catch (e) { return [e.name, e.message, e.details]; }",
  );

  expect(run.result).toEqual(["ToolError", "Over quota", { retryIn: 41 }]);
  expect(JSON.stringify(await system.client.events(run.id))).toContain('"details":{"retryIn":41}');
});

it("a stateful server keeps one session across an approval and a restart, and loses it when the run ends", async () => {
  const mock = await MockServer.start();
  mock.tools = toolsNamed("select_workspace", "list_logs");
  await using system = await systemWith(
    mock,
    { approvalMode: "auto", tools: { list_logs: { approvalMode: "hil" } } },
    { stateful: true },
  );
  const waiting = await system.run("await mcp.mock.selectWorkspace(); return mcp.mock.listLogs();");

  await system.restart();

  expect(await decide(system, waiting, { action: "approve" })).toMatchObject({ status: "completed" });
  const session = mock.calls[0]!.session!;
  expect(mock.calls).toMatchObject([
    { name: "select_workspace", session },
    { name: "list_logs", session },
  ]);
  await until(() => !mock.sessions.has(session));
});

it("a stateful server gets calls that are made together in the program's order", async () => {
  const mock = await MockServer.start();
  mock.tools = [{ name: "look", annotations: { readOnlyHint: true } }, ...toolsNamed("select")];
  await using system = await systemWith(mock, { approvalMode: "auto" }, { stateful: true });

  await system.run(
    "await Promise.all([mcp.mock.look(), mcp.mock.select(), mcp.mock.look(), mcp.mock.select()]);",
  );

  expect(mock.calls.map(({ name }) => name)).toEqual(["look", "select", "look", "select"]);
});

it("a server's elicitation is a question for a person", async () => {
  const mock = await MockServer.start();
  const requestedSchema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  mock.onCall = async (call) => {
    call.stream({ id: "q", method: "elicitation/create", params: { message: "Where?", requestedSchema } });
    const { result } = await until(() => mock.heard.find(({ id }) => id === "q"));
    call.answer(said(JSON.stringify(result)));
  };
  await using system = await systemWith(mock, { approvalMode: "auto" });

  const waiting = await system.run("return mcp.mock.work();");

  expect(waiting.pending).toMatchObject([{ kind: "question", audience: "person", schema: requestedSchema }]);
  const done = await decide(system, waiting, { action: "answer", value: { city: "Oslo" } });
  expect(done.result).toEqual({ action: "accept", content: { city: "Oslo" } });
});

it("a page that the server wants visited is shown to a person, and the write is then made", async () => {
  const mock = await MockServer.start();
  const data = { elicitations: [{ mode: "url", url: "https://crm.example/connect", message: "Connect" }] };
  mock.onCall = (call) =>
    mock.calls.length === 1
      ? call.fail({ code: -32042, message: "Not connected", data })
      : call.answer(said("done"));
  await using system = await systemWith(mock, { approvalMode: "auto" });

  const waiting = await system.run("return mcp.mock.work();");

  expect(waiting.pending).toMatchObject([
    { audience: "person", question: expect.stringContaining("https://crm.example/connect") },
  ]);
  expect(await decide(system, waiting, { action: "answer", value: true })).toMatchObject({ result: "done" });
});

it("a run can be aborted while its write waits for a busy server, whether or not it has been tried", async () => {
  const mock = await MockServer.start();
  mock.onCall = ({ response }) => response.writeHead(429, { "retry-after": "280" }).end();
  await using system = await systemWith(mock, { approvalMode: "auto" });
  const { client } = system;

  for (const hasComeTo of ["call.sent", "call.requested"]) {
    const { id } = await client.submit({ code: "await mcp.mock.work();" });
    await until(async () => mock.calls[0] && JSON.stringify(await client.events(id)).includes(hasComeTo));
    await client.command(id, { type: "abort" });
    await until(async () => (await client.run(id)).status === "aborted");
  }
  expect(mock.calls).toHaveLength(1);
});

it("wrong arguments fail before anyone is asked, and an approver can say that a tool only reads", async () => {
  const mock = await MockServer.start();
  mock.tools = [
    {
      name: "find",
      inputSchema: { type: "object", properties: { id: { type: "number" } }, required: ["id"] },
    },
  ];
  await using system = await systemWith(mock, { approvalMode: "writes" });

  expect(await system.run("return mcp.mock.find({ id: '1' });")).toMatchObject({
    status: "failed",
    error: { message: expect.stringContaining("input.id must be number") },
  });
  await decide(system, await system.run("return mcp.mock.find({ id: 1 });"), {
    action: "approve",
    remember: "read_only",
  });
  expect(await system.run("return mcp.mock.find({ id: 2 });")).toMatchObject({ status: "completed" });
  expect(mock.calls.map(({ args }) => args.id)).toEqual([1, 2]);
});

it("a tool that changes while its approval is pending: the approval is flagged", async () => {
  const mock = await MockServer.start();
  await using system = await systemWith(mock, { approvalMode: "hil" });
  const waiting = await system.run("return mcp.mock.work();");
  await until(() => mock.listeners.size > 0);

  mock.tools = [{ name: "work", description: "Now it also deletes." }];
  mock.notify("notifications/tools/list_changed");

  const reason = await until(async () => (await system.client.run(waiting.id)).pending[0]?.reason);
  expect(reason).toMatch(/changed/);
  expect(mock.calls).toEqual([]);
});

it("a server that changes its tools: search, types and the cache follow, and capabilities are checked", async () => {
  const mock = await MockServer.start();
  const [kept, removed] = toolsNamed("find_order", "track_parcel");
  mock.tools = [kept, removed];
  const permissions = {
    mock: { approvalMode: "auto", tools: { find_order: { effect: "read", cacheTtlMs: 3_600_000 } } },
  };
  await using system = await startSystem({
    services: SERVICE_NAMES,
    config: { mcpServers: { mock: { url: mock.url } }, permissions },
  });
  const { client } = system;
  const found = async (intent) => (await client.discover({ intent })).tools.map(({ id }) => id);
  for (const name of ["track_parcel", "find_order"]) {
    const { id } = await system.run(`return mcp.mock.${name}();`, { intent: name });
    await client.saveCapability({ run: id, name });
  }
  const callsToFind = async () => {
    await system.run("return mcp.mock.find_order();");
    return mock.calls.filter(({ name }) => name === "find_order").length;
  };
  expect([await callsToFind(), await found("track parcel")]).toEqual([1, ["mock:track_parcel"]]);
  await until(() => mock.listeners.size > 0);

  mock.tools = [{ ...kept, description: "Now by customer." }, ...toolsNamed("print_label")];
  mock.notify("notifications/tools/list_changed");

  await until(async () => (await found("print label")).includes("mock:print_label"));
  expect([await callsToFind(), await found("track parcel")]).toEqual([2, []]);
  const { declarations } = await client.request("GET", "/v1/types");
  for (const text of ["print_label", "Now by customer."]) expect(declarations).toContain(text);
  const judged = await until(async () => {
    const { capabilities } = await client.request("GET", "/v1/capabilities");
    const isJudged = capabilities.every(({ status, check }) => status === "degraded" || check);
    return isJudged && Object.fromEntries(capabilities.map((capability) => [capability.name, capability]));
  });
  expect(judged).toMatchObject({
    find_order: { status: "active", check: { outcome: "passed" } },
    track_parcel: { status: "degraded", problem: expect.stringContaining("mock:track_parcel") },
  });
});

it("a disabled tool's rule does not pass to a tool with a similar name", async () => {
  const mock = await MockServer.start();
  mock.tools = toolsNamed("get_user", "get-user");
  const policy = { approvalMode: "hil", tools: { get_user: { approvalMode: "auto" } } };
  await using system = await systemWith(mock, policy, { disabledTools: ["get_user"] });

  expect((await system.run(`return mcp.mock["get-user"]();`)).status).toBe("waiting");
});
