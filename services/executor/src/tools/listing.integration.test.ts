import { createMcpHandler } from "@modelcontextprotocol/server";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { until } from "@reprise/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { openOn, openToolbox, sharedBus, valueOf } from "./fixtures/test-toolbox.ts";
import { MockServer, serve, toolsNamed } from "./fixtures/mock-server.ts";
import { modernServer } from "./fixtures/modern-server.mjs";

describe("listing tools", () => {
  it("a paged list: all 101 tools arrive, through a cursor that is empty", async () => {
    const mock = await MockServer.start();
    const all = toolsNamed(...Array.from({ length: 101 }, (_, n) => `tool-${n}`));
    const pages = new Map<unknown, object>([
      [undefined, { tools: all.slice(0, 50), nextCursor: "" }],
      ["", { tools: all.slice(50, 100), nextCursor: "last" }],
      ["last", { tools: all.slice(100), nextCursor: null }],
    ]);
    mock.onList = (cursor) => pages.get(cursor)!;

    expect((await (await openOn(mock.url)).server("mock"))?.tools).toHaveLength(101);
  });

  it("a cursor that never advances: stops at the repeat, and warns", async () => {
    const mock = await MockServer.start();
    mock.onList = () => ({ tools: toolsNamed("a", "b"), nextCursor: "same" });

    const { server, logs } = await openOn(mock.url);

    expect(await server("mock")).toMatchObject({ status: "up", tools: [{ name: "a" }, { name: "b" }] });
    expect(logs.join()).toContain("repeats a cursor");
  });

  it.each([
    [{ tools: null }, []],
    [{}, []],
    [{ tools: { work: { name: "work" } } }, [{ name: "work" }]],
  ])("reads %j as the list %j", async (page, tools) => {
    const mock = await MockServer.start();
    mock.onList = () => page;

    expect(await (await openOn(mock.url)).server("mock")).toMatchObject({ status: "up", tools });
  });

  it("keeps the good tools beside malformed ones", async () => {
    const mock = await MockServer.start();
    const deep = JSON.parse(`${'{"a":'.repeat(300)}1${"}".repeat(300)}`);
    mock.tools = [
      { name: "bare", description: 7, inputSchema: "none" },
      {},
      { name: "deep", inputSchema: deep },
      ...toolsNamed("good"),
    ];

    const { server } = await openOn(mock.url);

    expect((await server("mock"))?.tools).toMatchObject([
      { name: "bare", description: "", inputSchema: { type: "object" } },
      { name: "good" },
    ]);
  });

  it("a server that adds, removes and changes tools: the catalogue follows, and so does the digest", async () => {
    const mock = await MockServer.start();
    mock.tools = toolsNamed("kept", "changed", "removed");
    const { server, tool, call } = await openOn(mock.url);
    const before = { kept: await tool("mock:kept"), changed: await tool("mock:changed") };
    await until(() => mock.listeners.size > 0);

    mock.tools = [
      ...toolsNamed("added", "kept"),
      { name: "changed", inputSchema: { type: "object", required: ["id"] } },
    ];
    mock.notify("notifications/tools/list_changed");

    await until(
      async () => (await server("mock"))?.tools.map(({ name }) => name).join() === "added,changed,kept",
    );
    expect((await tool("mock:kept")).digest).toBe(before.kept.digest);
    expect((await tool("mock:changed")).digest).not.toBe(before.changed.digest);
    expect(await call("mock:removed")).toEqual({
      kind: "error",
      message: "The tool mock:removed no longer exists.",
    });
  });

  it("is loaded from the stored catalogue while the server has yet to answer", async () => {
    const [mock, bus] = [await MockServer.start(), await sharedBus()];
    const config = {
      mcpServers: { mock: { url: mock.url, startTimeoutMs: 1_000_000 } },
      catalogue: { waitMs: 1_000_000 },
    };
    await (await openToolbox(config, { bus })).close();
    mock.intercept = () => true;

    const { tool, server } = await openToolbox(config, { bus });

    expect((await tool("mock:work")).name).toBe("work");
    expect((await server("mock"))?.status).toBe("up");
  });

  it("says what an address that is no MCP server answered", async () => {
    const origin = await serve((_request, response) => response.writeHead(404).end("No such page"));

    const { server, tool } = await openOn(origin);

    expect(await server("mock")).toMatchObject({
      status: "down",
      problem: "It answered HTTP 404. No such page",
    });
    await expect(tool("mock:work")).rejects.toThrow("The server is down: It answered HTTP 404");
  });
});

describe("the 2026-07-28 revision", () => {
  async function expectModern({ call }: Awaited<ReturnType<typeof openOn>>) {
    expect(await call("mock:numbers")).toEqual(valueOf([1, 2]));
    expect(await call("mock:route", { region: "eu" })).toEqual(valueOf("eu"));
    expect(await call("mock:greet", {}, { ask: async () => ({ name: "Ana" }) })).toEqual(
      valueOf("Hello, Ana"),
    );
    expect(await call("mock:greet")).toEqual(valueOf("Hello, stranger"));
    expect(await call("mock:research", {}, { ask: async () => ({ topic: "owls" }) })).toEqual(
      valueOf("All about owls"),
    );
  }

  it.each(["json", "sse"] as const)(
    "works over HTTP with %s replies, with questions, tasks, mirrored headers and changes",
    async (responseMode) => {
      const extra: string[] = [];
      const handler = createMcpHandler(() => modernServer(extra), { legacy: "reject", responseMode });
      onTestFinished(() => handler.close());
      const opened = await openOn(await serve(toNodeHandler(handler)));

      await expectModern(opened);
      extra.push("later");
      handler.notify.toolsChanged();
      await until(async () => (await opened.server("mock"))?.tools.some(({ name }) => name === "later"));
    },
  );

  it("works over stdio", async () => {
    const args = [new URL("fixtures/modern-server.mjs", import.meta.url).pathname];

    await expectModern(await openToolbox({ mcpServers: { mock: { command: process.execPath, args } } }));
  });
});
