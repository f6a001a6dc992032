// Whatever the official client can do with the official test server directly, it can through Reprise.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { startNats, until } from "@reprise/testing";
import { qualifyPrompt, qualifyUri } from "@reprise/util/content-names";
import { afterAll, describe, expect, test } from "vitest";
import { LAUNCHER, officialServer, Project } from "../../support/product.ts";
import { shared } from "../../support/shared.ts";
import { OPERATOR_KEY, untilReady } from "../../support/system.ts";

const SERVER = officialServer("everything");
const CONFIG = { mcpServers: { everything: SERVER }, permissions: { everything: { approvalMode: "auto" } } };
const PROMPT_ARGUMENTS = {
  city: "Oslo",
  state: "Viken",
  department: "Sales",
  name: "Eve",
  resourceType: "Text",
  resourceId: "1",
};
const TOOL_ARGUMENTS = {
  echo: { message: "hi" },
  "get-annotated-message": { messageType: "error", includeImage: true },
  "get-structured-content": { location: "Chicago" },
  "get-sum": { a: 1, b: 2 },
  "gzip-file-as-resource": { data: "data:text/plain,hi", outputType: "resource" },
  "trigger-long-running-operation": { duration: 0.01, steps: 1 },
};
/** What they answer depends on the process or on earlier calls, so only its form is compared. */
const VARYING = /^(get-env|toggle-)/;

async function connected(transport, revision?: string): Promise<Client> {
  const client = new Client(
    { name: "test", version: "1" },
    { versionNegotiation: revision && { mode: { pin: revision } } },
  );
  await client.connect(transport);
  afterAll(() => client.close());
  return client;
}

// The executor, which has the server, and the gateway are separate processes.
const nats = shared(await startNats());
const project = shared(new Project(CONFIG, { REPRISE_NATS_URL: nats.url }));
const { client: gateway } = await project.serve(["--only", "gateway"]);
await project.serve(["--only", "analyzer,optimizer,executor"]);
await untilReady(gateway.url);

const requestInit = { headers: { authorization: `Bearer ${OPERATOR_KEY}` } };
const overHttp = () => new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { requestInit });
const overStdio = () =>
  new StdioClientTransport({
    command: process.execPath,
    args: [LAUNCHER, "mcp"],
    cwd: project.path,
    env: { ...project.env, REPRISE_URL: gateway.url, REPRISE_KEY: OPERATOR_KEY },
  });
const direct = await connected(new StdioClientTransport({ ...SERVER, stderr: "ignore" }));
const ways = [
  { way: "HTTP in 2025-11-25", client: await connected(overHttp()) },
  { way: "HTTP in 2026-07-28", client: await connected(overHttp(), "2026-07-28") },
  { way: "stdio in 2025-11-25", client: await connected(overStdio()) },
  { way: "stdio in 2026-07-28", client: await connected(overStdio(), "2026-07-28") },
];

const uriOf = (uri: string): string => qualifyUri("everything", uri);
const nameOf = (name: string): string => qualifyPrompt("everything", name);
const withoutTime = (text: string): string => text.replace(/\d+:\d\d:\d\d(\s[AP]M)?/g, "");

/** Without the time of day, which dynamic resources hold. `rename` is applied to each URI. */
function comparable(value: unknown, rename = (uri: string) => uri): unknown {
  return JSON.parse(JSON.stringify(value), (key, inner) => {
    if (typeof inner !== "string") return inner;
    if (key === "uri" || key === "uriTemplate") return rename(inner);
    return withoutTime(key === "blob" ? Buffer.from(inner, "base64").toString() : inner);
  });
}

describe.each(ways)("over $way", ({ client }) => {
  const execute = async (code: string, args = {}) =>
    (await client.callTool({ name: "execute", arguments: { code, args } })).structuredContent;

  test("every resource and template is listed and read", async () => {
    const { resources } = await direct.listResources();
    const { resourceTemplates } = await direct.listResourceTemplates();
    expect([resources.length, resourceTemplates.length]).not.toContain(0);
    expect((await client.listResources()).resources).toEqual(comparable(resources, uriOf));
    expect((await client.listResourceTemplates()).resourceTemplates).toEqual(
      comparable(resourceTemplates, uriOf),
    );
    const expanded = resourceTemplates.map(({ uriTemplate }) => uriTemplate.replace("{resourceId}", "7"));
    for (const uri of [...resources.map((one) => one.uri), ...expanded]) {
      const { contents } = await direct.readResource({ uri });
      expect(comparable((await client.readResource({ uri: uriOf(uri) })).contents)).toEqual(
        comparable(contents, uriOf),
      );
    }
  });

  test("every prompt is listed and got", async () => {
    const { prompts } = await direct.listPrompts();
    expect(prompts).not.toEqual([]);
    expect((await client.listPrompts()).prompts).toEqual(
      prompts.map((one) => ({ ...one, name: nameOf(one.name) })),
    );
    for (const { name } of prompts) {
      const { messages } = await direct.getPrompt({ name, arguments: PROMPT_ARGUMENTS });
      const through = await client.getPrompt({ name: nameOf(name), arguments: PROMPT_ARGUMENTS });
      expect(comparable(through.messages)).toEqual(comparable(messages, uriOf));
    }
  });

  test("every argument is completed", async () => {
    const refs = [
      ...(await direct.listPrompts()).prompts.flatMap(({ name, arguments: all = [] }) =>
        all.map((one) => [one.name, { type: "ref/prompt", name }, { name: nameOf(name) }]),
      ),
      ...(await direct.listResourceTemplates()).resourceTemplates.map(({ uriTemplate: uri }) => [
        "resourceId",
        { type: "ref/resource", uri },
        { uri: uriOf(uri) },
      ]),
    ];
    const offered = [];
    for (const [name, ref, renamed] of refs) {
      const rest = {
        argument: { name, value: name === "resourceId" ? "1" : "" },
        context: { arguments: { department: "Sales" } },
      };
      const { completion } = await direct.complete({ ref, ...rest });
      expect((await client.complete({ ref: { ...ref, ...renamed }, ...rest })).completion).toEqual(
        completion,
      );
      offered.push(...completion.values);
    }
    expect(offered).toEqual(expect.arrayContaining(["Engineering", "Eve", "1"]));
  });

  test("discover gives its instructions and every tool", async () => {
    const found = (await client.callTool({ name: "discover", arguments: { intent: "everything" } }))
      .structuredContent;
    const { tools } = await direct.listTools();
    expect(found.instructions).toEqual([{ server: "everything", text: direct.getInstructions().trim() }]);
    expect(found.tools.map(({ id }) => id)).toEqual(
      expect.arrayContaining(tools.map(({ name }) => `everything:${name}`)),
    );
  });

  test("a link that a tool gives is read", async () => {
    const { result } = await execute("return (await mcp.everything.getResourceLinks({ count: 2 })).at(-1);");
    expect((await client.readResource({ uri: result.uri })).contents[0].text).toContain("Resource 2");
  });

  test("a subscriber hears of updates", async () => {
    const uri = uriOf((await direct.listResources()).resources[0].uri);
    const updated = [];
    client.setNotificationHandler("notifications/resources/updated", ({ params }) =>
      updated.push(params.uri),
    );
    if (client.getProtocolEra() === "modern") await client.listen({ resourceSubscriptions: [uri] });
    else await client.subscribeResource({ uri });
    // It sends an update when they are turned on.
    const toggle = "await mcp.everything.toggleSubscriberUpdates();";
    await until(async () => (await execute(toggle + toggle)) && updated.length > 0);
    expect(updated[0]).toBe(uri);
  });
});

test("every tool that the client can call gives the same through execute", async () => {
  const { tools } = await direct.listTools();
  // The client cannot make a plain call to these.
  const callable = tools.filter(({ execution }) => execution?.taskSupport !== "required");
  expect(callable.length).toBeGreaterThan(10);
  for (const { name } of callable) {
    const input = TOOL_ARGUMENTS[name] ?? {};
    const expected = await direct.callTool({ name, arguments: input });
    // As text, so that the reply leaves its images and links in place.
    const code = "return JSON.stringify(await mcp.everything[args.name](args.input, { raw: true }));";
    const reply = await ways[0].client.callTool({
      name: "execute",
      arguments: { code, args: { name, input } },
    });
    const result = JSON.parse((await gateway.run(reply.structuredContent.id)).result);
    const shown = (one) => (VARYING.test(name) ? one.content.map(({ type }) => type) : comparable(one));
    expect([name, expected.isError, shown(result)]).toEqual([name, undefined, shown(expected)]);
  }
});
