// Nothing that one person's sign-in has fetched or opened serves another person.
import { GatewayClient } from "@reprise/client";
import { capability, type IssuedKey, predictionQueries, type SignInStart } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { expect, test, vi } from "vitest";
import { IdentityProvider } from "../../../libs/testing/src/identity-provider.ts";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { shared, sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

const provider = shared(await new IdentityProvider().listen());
const crm = { url: provider.mcpUrl, oauth: { perPerson: true } };
const auto = { approvalMode: "auto" };
const system = await sharedSystem({
  config: {
    mcpServers: { crm: { ...crm, expose: ["note"] }, session: { ...crm, stateful: true } },
    permissions: { crm: { ...auto, tools: { whoami: { staleOkMs: 60_000 } } }, session: auto },
  },
});

async function personNamed(name: string) {
  const body = { role: "agent", person: name };
  const { key } = await system.client.request<IssuedKey>("POST", "/v1/tenants/default/keys", { body });
  const client = new GatewayClient({ url: system.client.url, key });
  async function signIn(server: string): Promise<void> {
    const begin = { body: { redirectUri: "http://127.0.0.1:9/callback" } };
    const { url } = await client.request<SignInStart>("POST", `/v1/sign-ins/${server}`, begin);
    const callback = Object.fromEntries((await provider.authorize(url!, name)).searchParams);
    await client.request("POST", `/v1/sign-ins/${server}/callback`, { body: callback });
  }
  const run = (code: string, options = {}) => client.submit({ code, options }, WAIT);
  return { name, key, client, signIn, run };
}

const people = [await personNamed("one"), await personNamed("two")] as const;
for (const person of people) for (const server of ["crm", "session"]) await person.signIn(server);
const [one, two] = people;
const sourcesOf = async ({ id }) => (await system.client.events(id)).events.map(({ from }) => from);

test("reads that are fetched early", async () => {
  const code =
    "const a = await mcp.crm.whoami({ n: 1 }); const b = await mcp.crm.whoami({ n: 2 }); return [a, b];";
  const views = await Promise.all(people.map(({ run }) => run(code)));
  expect(views.map(({ result }) => result)).toEqual(people.map(({ name }) => [name, name]));
  for (const view of views) expect(await sourcesOf(view)).toContain("read_ahead");
});

test("reads that are fetched on a guess", async () => {
  const predictions = [{ tool: "crm:whoami", args: { next: true }, confidence: 0.99 }];
  const stop = await system.context.bus.signals.respond(predictionQueries.predict.name, async () =>
    JSON.stringify({ kind: "reply", reply: { predictions } }),
  );
  const [guessed, on] = ["return await mcp.crm.whoami({ next: true })", { speculation: true }];
  provider.calls.length = 0;
  await one.run("await mcp.crm.whoami()", on);
  await until(() => provider.calls.length === 2);
  expect((await two.run(guessed, on)).result).toBe("two");
  const own = await one.run(guessed, on);
  expect([own.result, await sourcesOf(own)]).toEqual(["one", expect.arrayContaining(["speculation"])]);
  await stop();
});

test("a capability's cached results", async () => {
  const code = "return await mcp.crm.whoami();";
  const fields = { name: "me", intent: "me", code, version: 1, status: "active", fromRun: "r" };
  const defined = capability.parse({ ...fields, tools: ["crm:whoami"], parameters: [], cache: {} });
  const event = { type: "capability.defined", capability: defined } as const;
  await system.context.control.capabilities.update("default", () => event);
  for (const isCached of [false, true])
    for (const { name, run } of people) {
      const view = await run("return await capabilities.me()");
      expect([view.result, (await sourcesOf(view)).includes("cache")]).toEqual([name, isCached]);
    }
});

test("sessions with a stateful server", async () => {
  const code = "return [await mcp.session.note(), await mcp.session.whoami()]";
  const views = await Promise.all(people.map(({ run }) => run(code)));
  expect(views.map(({ result }) => result)).toEqual(people.map(({ name }) => [name, name]));
});

test("prompts", async () => {
  for (const { name, key } of people) {
    const { client } = await connect(system, CLIENTS[2], { key });
    expect((await client.listPrompts()).prompts).toContainEqual({ name: "crm__greet", description: name });
    expect((await client.getPrompt({ name: "crm__greet" })).messages[0].content.text).toBe(name);
  }
});

test("a run that an idempotency key names", async () => {
  const submit = ({ client }) =>
    client.submit({ code: "return await mcp.crm.note()" }, { ...WAIT, idempotencyKey: "daily" });
  const first = await submit(one);
  await expect(submit(two)).rejects.toMatchObject({ code: "idempotency_conflict" });
  expect(await submit(one)).toMatchObject({ id: first.id, result: "one" });
});

test.each([CLIENTS[1], CLIENTS[4]])("an exposed tool asks for a sign-in: $over, $revision", async (kind) => {
  const { name, key, signIn } = await personNamed(`over-${kind.over}`);
  const person = vi.fn(() => signIn("crm").then(() => ({ action: "accept" })));
  const { call } = await connect(system, kind, { key, person, opensLinks: true });
  expect((await call("crm__note", {})).content).toEqual([{ type: "text", text: name }]);
  expect(person).toHaveBeenCalledOnce();
  expect(provider.calls.filter(({ account }) => account === name)).toHaveLength(1);
});
