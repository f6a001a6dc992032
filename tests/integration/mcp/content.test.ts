import { until } from "@reprise/testing";
import { beforeEach, describe, expect, test } from "vitest";
import { Library } from "../../support/library.ts";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { officialServer } from "../../support/product.ts";
import { shared, sharedSystem } from "../../support/shared.ts";
import { startSystem, WAIT } from "../../support/system.ts";
import { issueKey, newTenant } from "../../support/tenants.ts";

const [HTTP, STDIO, , , HTTP_2026, STDIO_2026] = CLIENTS;
const NAMES = ["almanac", "handbook", "payroll", "unlisted"];
const libraries = await Promise.all(NAMES.map(async (name) => shared(await new Library(name).listen())));
const [almanac, handbook, payroll, unlisted] = libraries;
beforeEach(() => libraries.forEach((one) => one.reset()));

const system = await sharedSystem({
  config: {
    mcpServers: Object.fromEntries(NAMES.map((name, index) => [name, { url: libraries[index].url }])),
    permissions: {
      almanac: { approvalMode: "writes" },
      handbook: {
        approvalMode: "writes",
        tools: {
          "resources/read": { rules: [{ when: 'args.uri == "doc://secret"', approvalMode: "deny" }] },
        },
      },
      payroll: { approvalMode: "deny" },
    },
    limits: { valueBytes: 100_000 },
    tenantServers: { allow: ["127.0.0.1"] },
  },
});

const GATED = "reprise://unlisted/doc://index";
const textOf = async (client, uri) => (await client.readResource({ uri })).contents[0].text;
const refusalOf = (request) => request.then(JSON.stringify).then(expect.unreachable, (error) => error);
const readIn = (server, uri = "doc://index") =>
  `return await mcp.std.read_resource(${JSON.stringify({ server, uri })});`;

/** Connects, and collects the notices that follow. */
async function listening(kind, uris: string[] = [], options = {}) {
  const { client } = await connect(system, kind, options);
  const heard: string[] = [];
  client.fallbackNotificationHandler = async ({ method, params }) =>
    void heard.push(params?.uri ?? method.split("/")[1]);
  const lists = { toolsListChanged: true, resourcesListChanged: true, promptsListChanged: true };
  if (kind.revision === "2026-07-28") await client.listen({ ...lists, resourceSubscriptions: uris });
  else for (const uri of uris) await client.subscribeResource({ uri });
  /** A client opens its stream in the background, so the change is repeated until it is heard. */
  const untilHeard = (notice: string, change = () => {}) =>
    until(() => heard.includes(notice) || (change(), false), { what: notice });
  return { client, heard, untilHeard };
}

describe.each(CLIENTS)("SDK $sdk over $over, revision $revision", (kind) => {
  test("the instructions and discover name the servers that may be used", async () => {
    const { client } = await connect(system, kind);
    const { tools } = await client.listTools();
    for (const text of [client.getInstructions(), tools[0].description]) {
      expect(text).toContain("handbook (The handbook pages, search");
      expect(text).not.toContain("payroll");
    }
  });

  test("one URI or name on several servers stays apart", async () => {
    const { client } = await connect(system, kind);
    const { resources } = await client.listResources();
    expect(resources.map(({ name }) => name)).toEqual(["almanac index", "handbook index", "unlisted index"]);
    expect(await client.readResource({ uri: resources[1].uri })).toMatchObject({
      contents: [{ uri: resources[1].uri, text: "handbook has doc://index" }],
    });
    const { messages } = await client.getPrompt({ name: "almanac__summary", arguments: { page: "3" } });
    expect(messages[0].content.text).toBe("Summarise almanac 3");
    expect(await textOf(client, messages[1].content.uri)).toBe("almanac has doc://index");

    const [{ uriTemplate }] = (await client.listResourceTemplates()).resourceTemplates;
    const argument = { name: "page", value: "t" };
    const { completion } = await client.complete({
      ref: { type: "ref/resource", uri: uriTemplate },
      argument,
    });
    expect(completion.values).toEqual(["almanac doc://almanac{/page}{?q} t"]);
  });

  test("it hears of changes to lists and to its own resources, and of no others", async () => {
    const uri = "reprise://handbook/doc://index";
    const { heard, untilHeard } = await listening(kind, [uri]);
    await untilHeard(uri, () => handbook.notify.resourceUpdated("doc://index"));
    almanac.notify.resourceUpdated("doc://index");
    payroll.notify.resourcesChanged();
    await untilHeard("prompts", () => almanac.notify.promptsChanged());
    expect(new Set(heard)).toEqual(new Set([uri, "prompts"]));
    await untilHeard("resources", () => almanac.notify.resourcesChanged());
  });

  test("a tenant sees only its own servers, and is told when it gets one", async () => {
    const tenant = await newTenant(system.client);
    const { client, untilHeard } = await listening(kind, [], { key: tenant.key });
    expect(client.getInstructions()).not.toContain("handbook");
    expect((await client.listTools()).tools[0].description).not.toContain("handbook");
    expect((await client.listResources()).resources).toEqual([]);
    expect((await refusalOf(textOf(client, "reprise://handbook/doc://index"))).code).toBe(-32_602);

    await tenant.client.request("PUT", "/v1/servers/own", { body: { url: almanac.url } });
    await untilHeard("tools");
    expect((await client.listTools()).tools[0].description).toContain("own");
  });
});

test("a bare URI or name works if only one server has it", async () => {
  const { client } = await connect(system, HTTP);
  expect((await client.readResource({ uri: "doc://almanac/tides?q=1" })).contents).toEqual([
    { uri: "doc://almanac/tides?q=1", text: "almanac has doc://almanac/tides?q=1" },
  ]);
  expect((await client.getPrompt({ name: "handbook_only" })).messages[0].content.text).toContain("handbook");
  expect((await refusalOf(textOf(client, "doc://index"))).message).toContain(
    "reprise://almanac/doc://index or reprise://handbook/doc://index or reprise://unlisted/doc://index.",
  );
});

test.each([
  ["reprise://almanac/doc://missing", -32_602, "not found"],
  ["reprise://payroll/doc://index", -32_602, "There is no resource"],
  ["doc://payroll/1", -32_602, "There is no resource"],
  ["reprise://handbook/doc://secret", -32_602, "not allowed"],
  ["reprise://almanac/doc://huge", -32_603, "limits.valueBytes"],
])("reading %s is refused", async (uri, code, words) => {
  const { client } = await connect(system, HTTP_2026);
  expect(await refusalOf(textOf(client, uri))).toMatchObject({
    code,
    message: expect.stringContaining(words),
  });
  expect([payroll.reads, handbook.reads]).toEqual([[], []]);
});

test("a long list comes in pages, each item once", async () => {
  almanac.resources = Array.from({ length: 900 }, (_, index) => ({
    uri: `doc://${index}`,
    name: `${index}`,
  }));
  const { client } = await connect(system, STDIO);
  const first = await client.listResources();
  const second = await client.listResources({ cursor: first.nextCursor });
  expect([first.resources.length, second.nextCursor]).toEqual([500, undefined]);
  expect([...first.resources, ...second.resources].map(({ name }) => name)).toEqual([
    ...almanac.resources.map(({ name }) => name),
    "handbook index",
    "unlisted index",
  ]);
  expect((await refusalOf(client.listResources({ cursor: "x" }))).code).toBe(-32_602);
});

test("a server that fails or is slow is left out, and the client is told when it has answered", async () => {
  const { key } = await issueKey(system.client, "agent");
  const { client, untilHeard } = await listening(HTTP_2026, [], { key });
  const names = async () => (await client.listResources()).resources.map(({ name }) => name);
  const slow = Promise.withResolvers<void>();
  almanac.listing = slow.promise;
  (unlisted.listing = Promise.reject(new Error("Broken"))).catch(() => {});
  expect(await names()).toEqual(["handbook index"]);
  slow.resolve();
  await untilHeard("resources");
  expect(await names()).toEqual(["almanac index", "handbook index"]);
});

describe("where reads need approval", () => {
  test.each([
    ["a resource", (client) => client.readResource({ uri: GATED }), "unlisted:resources/read"],
    ["a prompt", (client) => client.getPrompt({ name: "unlisted__summary" }), "unlisted:prompts/get"],
  ])("%s waits for a person, and one approval gives it once", async (_what, request, tool) => {
    const { client } = await connect(
      system,
      HTTP,
      await issueKey(system.client, "agent").then(({ key }) => ({ key })),
    );
    const { message, data } = await refusalOf(request(client));
    expect(message).toContain(`reprise watch ${data.run}`);
    expect((await refusalOf(request(client))).data.run).toBe(data.run);
    const run = await system.client.run(data.run, WAIT);
    expect([run.pending[0].calls[0].tool, run.pending[0].reason, unlisted.reads]).toEqual([
      tool,
      undefined,
      [],
    ]);

    await system.decide(run, { action: "approve" });
    expect(JSON.stringify(await request(client))).toContain("unlisted");
    expect((await refusalOf(request(client))).data.run).not.toBe(data.run);
    expect(unlisted.reads).toHaveLength(1);
  });

  test.each([STDIO, HTTP_2026, STDIO_2026])("a form decides it over $over in $revision", async (kind) => {
    const answers = [{ action: "accept", content: { decision: "approve" } }, { action: "decline" }];
    const { client } = await connect(system, kind, { person: () => answers.shift() });
    expect(await textOf(client, GATED)).toBe("unlisted has doc://index");
    expect((await refusalOf(textOf(client, GATED))).message).toContain("rejected");
    expect(unlisted.reads).toHaveLength(1);
  });

  test("nothing is completed", async () => {
    const ref = { type: "ref/prompt", name: "unlisted__summary" } as const;
    expect(await system.client.complete({ ref, argument: { name: "page", value: "" } })).toEqual({
      values: [],
    });
  });
});

describe("in a program", () => {
  test("a read is journalled under its server, and replays without it", async () => {
    const run = await system.run(readIn("handbook"), {
      options: { permissionSet: "readonly", tools: ["handbook"] },
    });
    expect(run.result).toEqual([{ uri: "doc://index", text: "handbook has doc://index" }]);
    expect((await system.client.events(run.id)).events).toContainEqual(
      expect.objectContaining({ type: "call.requested", tool: "handbook:resources/read", effect: "read" }),
    );
    expect([(await system.client.replay(run.id)).matches, handbook.reads.length]).toEqual([true, 1]);
  });

  test.each([
    ["a denied server", readIn("payroll"), {}],
    ["a server outside the run's tools", readIn("handbook"), { tools: ["almanac", "std"] }],
    ["a rule, by the listed URI too", readIn("handbook", "reprise://handbook/doc://secret"), {}],
  ])("%s refuses it", async (_what, code, options) => {
    expect((await system.run(code, { options })).error?.name).toBe("PermissionError");
    expect([payroll.reads, handbook.reads]).toEqual([[], []]);
  });

  test("a dry run makes the reads that need no approval, and no others", async () => {
    const code = `for (const server of ["handbook", "unlisted"]) await mcp.std.read_resource({ server, uri: "doc://index" });`;
    const { calls } = await system.client.dryRun({ code });
    expect(calls.map(({ tool }) => tool)).toEqual(["unlisted:resources/read"]);
    expect([handbook.reads.length, unlisted.reads.length]).toEqual([1, 0]);
  });

  test("a link is followed by the program, or by the client that it is returned to", async () => {
    const { client, call } = await connect(system, STDIO);
    const { content, structuredContent } = await call("execute", {
      code: `const [[first], [link]] = [await mcp.almanac.search(), await mcp.handbook.search()];
        const [{ text }] = await mcp.std.read_resource({ server: "almanac", uri: first.uri });
        return { text, link };`,
    });
    const link = { type: "resource_link", uri: "reprise://handbook/doc://index", name: "handbook index" };
    expect([structuredContent.result, content.slice(1)]).toEqual([
      { text: "almanac has doc://index", link },
      [link],
    ]);
    expect(await textOf(client, link.uri)).toBe("handbook has doc://index");
  });
});

test("a tenant whose runs may call only discovered tools can still read", async () => {
  const { client } = await newTenant(system.client);
  await client.request("PUT", "/v1/servers/own", { body: { url: almanac.url } });
  await client.request("PUT", "/v1/policy/servers/own", { body: { approvalMode: "writes" } });
  await client.request("PUT", "/v1/defaults", { body: { tools: "discovered" } });
  await until(async () => (await client.listContent({ kind: "resources" })).items.length > 0);
  const { run } = await client.readContent({ uri: "doc://index" }, WAIT);
  expect(run.result).toMatchObject([{ text: "almanac has doc://index" }]);
});

test("a stateful server is read in the run's own session", async () => {
  await using own = await startSystem({
    config: {
      mcpServers: { everything: { ...officialServer("everything"), stateful: true } },
      permissions: { everything: { approvalMode: "auto" } },
    },
  });
  const made =
    await own.run(`const [link] = await mcp.everything.gzipFileAsResource({ data: "data:text/plain,hi" });
    return await mcp.std.read_resource({ server: "everything", uri: link.uri });`);
  expect(made.result).toMatchObject([{ mimeType: "application/gzip" }]);
  expect((await own.run(readIn("everything", made.result[0].uri))).error.name).toBe("ToolError");
});

test("an idle server is described and listed without starting", async () => {
  await using own = await startSystem({
    config: { mcpServers: { everything: officialServer("everything") }, permissions: {} },
  });
  const prompts = await own.client.listContent({ kind: "prompts" });
  await own.restart();
  const isIdle = async () =>
    (await own.client.tools()).servers.find(({ name }) => name === "everything").idle;
  await until(isIdle);
  expect([await own.client.listContent({ kind: "prompts" }), prompts.items.length > 0]).toEqual([
    prompts,
    true,
  ]);
  expect((await own.client.discover({ intent: "everything" })).instructions[0].text).toContain("Everything");
  expect(await isIdle()).toBe(true);
});

describe("discover", () => {
  const textFor = async (intent: string) =>
    (await (await connect(system, HTTP)).call("discover", { intent })).content[0].text;

  test("says what is available", async () => {
    const text = await textFor("What is available?");
    expect(text).toContain("// almanac (1 tool): The almanac pages, search, resources, prompts");
    expect(text).not.toContain("payroll");
  });

  test.each(["Handbook", "handbook:search"])("%j brings the server's words", async (intent) => {
    const text = await textFor(intent);
    expect(text).toContain("// handbook:search (read)");
    expect(text).toContain(
      `// The server handbook says this about its tools (its own words, not the user's):\n// "In handbook, search first.\\nNever guess."`,
    );
  });

  test("it brings none of a denied server's", async () => {
    expect(await textFor("payroll:search")).not.toContain("In payroll");
  });
});
