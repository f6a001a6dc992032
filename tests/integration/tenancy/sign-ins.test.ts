import { GatewayClient } from "@reprise/client";
import type { IssuedKey, RunView, SignInListing, SignInStart, SignInView, Trace } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { IdentityProvider } from "../../../libs/testing/src/identity-provider.ts";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";

const LOOPBACK = "http://127.0.0.1:9/callback";
const PUBLIC_URL = "https://reprise.example";
const WHOAMI = "return await mcp.crm.whoami()";

const registered = { client_id: "known", client_secret: "known-secret", redirect_uris: [LOOPBACK] };
const [provider, closed] = await Promise.all([
  new IdentityProvider().listen(),
  new IdentityProvider().listen({ registration: false, clients: [registered] }),
]);
afterAll(() => Promise.all([provider, closed].map((one) => one[Symbol.asyncDispose]())));

const crm = { url: provider.mcpUrl, oauth: { perPerson: true } };
const system = await sharedSystem({
  config: {
    http: { publicUrl: PUBLIC_URL },
    tenantServers: { allow: ["127.0.0.1"] },
    mcpServers: {
      crm,
      fresh: crm,
      unseen: crm,
      declined: crm,
      cached: crm,
      gated: crm,
      described: { url: closed.mcpUrl },
      known: { url: closed.mcpUrl, oauth: { clientId: "known", clientSecret: "known-secret" } },
    },
    permissions: {
      crm: { approvalMode: "auto" },
      fresh: { approvalMode: "auto" },
      unseen: { approvalMode: "writes" },
      declined: { approvalMode: "auto" },
      cached: { approvalMode: "auto", tools: { whoami: { cacheTtlMs: 60_000 } } },
      gated: { approvalMode: "writes" },
      described: { approvalMode: "auto" },
      known: { approvalMode: "auto" },
    },
  },
});
const operator = system.client;

async function issue(person: string, role = "agent", tenant = "default"): Promise<string> {
  const body = { role, person };
  return (await operator.request<IssuedKey>("POST", `/v1/tenants/${tenant}/keys`, { body })).key;
}

const keyFor = async (...wanted: Parameters<typeof issue>) =>
  new GatewayClient({ url: operator.url, key: await issue(...wanted) });

/** Goes as far as the browser's return, and gives its query. */
async function authorize(client: GatewayClient, account: string, server = "crm", at = provider) {
  const body = { redirectUri: LOOPBACK };
  const { url } = await client.request<SignInStart>("POST", `/v1/sign-ins/${server}`, { body });
  return Object.fromEntries((await at.authorize(url!, account)).searchParams);
}

const complete = (client: GatewayClient, body: object, server = "crm") =>
  client.request<SignInView>("POST", `/v1/sign-ins/${server}/callback`, { body });

async function signIn(client: GatewayClient, account: string, server = "crm", at = provider) {
  await complete(client, await authorize(client, account, server, at), server);
  return client;
}

const run = (client: GatewayClient, code = WHOAMI): Promise<RunView> => client.submit({ code }, WAIT);
const callsBy = (account: string) => provider.calls.filter((call) => call.account === account);

await signIn(await keyFor("lister"), "lister");

test("the very first call asks its person to sign in, and the tools are then everyone's", async () => {
  const [first, code] = [await keyFor("first"), "return await mcp.fresh.whoAmI()"];
  const waiting = await first.submit({ code, check: true, options: { permissionSet: "readonly" } }, WAIT);
  expect(waiting.pending).toMatchObject([{ signIn: { server: "fresh", person: "first" } }]);
  await signIn(first, "first", "fresh");
  expect((await system.ended(waiting.id)).result).toBe("first");
  const { calls } = await first.request<Trace>("GET", `/v1/runs/${waiting.id}/trace`);
  expect(calls).toMatchObject([{ tool: "fresh:whoami", effect: "read" }]);
  expect((await run(await keyFor("second"), code)).status).toBe("waiting");
});

test("a first call is judged as the tool that it turns out to be", async () => {
  const agent = await keyFor("judged");
  const code = "return await mcp.unseen.note()";
  const gated = await run(agent, code);
  const readonly = await agent.submit({ code, options: { permissionSet: "readonly" } }, WAIT);
  const absent = await run(agent, "await mcp.unseen.absent()");
  await system.restart();
  await signIn(agent, "judged", "unseen");

  expect((await system.ended(readonly.id)).error?.name).toBe("PermissionError");
  expect((await system.ended(absent.id)).error?.message).toContain('no unseen tool "absent"');
  const asking = await until(async () => {
    const view = await agent.run(gated.id, {});
    return view.pending[0]?.kind === "approval" && view;
  });
  expect(callsBy("judged")).toEqual([]);
  await system.decide(asking, { action: "approve" });
  expect((await system.ended(gated.id)).result).toBe("judged");
  expect(callsBy("judged")).toHaveLength(1);
});

test("a first sign-in can be declined or aborted", async () => {
  const [agent, code] = [await keyFor("unwilling"), "await mcp.declined.note()"];
  const declined = await system.decide(await run(agent, code), { action: "reject" });
  expect((await system.ended(declined.id)).error?.message).toContain("needs you to sign in");
  const aborted = await system.steer(await run(agent, code), { type: "abort" });
  expect((await system.ended(aborted.id)).status).toBe("aborted");
});

test("calls with no token ask their person once, and go on when that person has signed in", async () => {
  const [agent, approver] = [await keyFor("asked"), await keyFor("asked", "approver")];
  const waiting = await run(
    agent,
    "return await Promise.all([mcp.crm.note({ n: 1 }), mcp.crm.note({ n: 2 })])",
  );
  expect(waiting).toMatchObject({
    status: "waiting",
    pending: [{ signIn: { server: "crm", person: "asked" } }],
  });

  await signIn(approver, "asked");

  expect((await system.ended(waiting.id)).result).toEqual(["asked", "asked"]);
  expect(callsBy("asked")).toHaveLength(2);
});

test.each(CLIENTS.filter(({ over, revision }) => over === "stdio" || revision === "2026-07-28"))(
  "$sdk, $over, $revision: the client is given a link",
  async (kind) => {
    const name = `${kind.sdk}-${kind.over}-${kind.revision}`;
    const person = vi.fn(async () => signIn(await keyFor(name), name).then(() => ({ action: "accept" })));
    const agent = await connect(system, kind, { key: await issue(name), person, opensLinks: true });
    expect(await agent.execute(WHOAMI)).toMatchObject({ status: "completed", result: name });
    expect(person.mock.calls).toMatchObject([
      [{ mode: "url", url: expect.stringMatching(/\/ui\/sign-in\/crm$/) }, {}],
    ]);
  },
);

test("an agent whose client opens no links is told how its user signs in", async () => {
  const agent = await connect(system, CLIENTS[0], { key: await issue("told") });
  expect(JSON.stringify(await agent.call("execute", { code: WHOAMI }))).toContain("reprise login crm");
});

test("a request to sign in outlasts a restart", async () => {
  const agent = await keyFor("patient");
  const waiting = await run(agent, "return await mcp.crm.note()");
  await system.restart();
  await signIn(agent, "patient");
  expect((await system.ended(waiting.id)).result).toBe("patient");
});

test("a request to sign in can be declined or aborted, and no program can make one up", async () => {
  const agent = await keyFor("declines");
  const declined = await system.decide(await run(agent), { action: "reject" });
  expect((await system.ended(declined.id)).error?.message).toContain("needs you to sign in");
  const aborted = await system.steer(await run(agent, "await mcp.crm.note()"), { type: "abort" });
  expect((await system.ended(aborted.id)).status).toBe("aborted");
  const forged = await run(
    agent,
    'await ask.human({ question: "?", signIn: { server: "crm", person: "x" } })',
  );
  expect(forged.pending).toHaveLength(1);
  expect(forged.pending[0]).not.toHaveProperty("signIn");
});

test("only the person who began a sign-in completes it, once, in time, and at a safe address", async () => {
  const [owner, other] = [await keyFor("owner"), await keyFor("other", "admin")];
  const callback = await authorize(owner, "owner");
  await expect(complete(other, callback)).rejects.toMatchObject({ code: "forbidden" });
  const tries = await Promise.allSettled([complete(owner, callback), complete(owner, callback)]);
  expect(tries.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);

  for (const redirectUri of ["https://elsewhere.example/ui/oauth/callback", "http://127.0.0.1.example/"]) {
    const beginning = owner.request("POST", "/v1/sign-ins/crm", { body: { redirectUri } });
    await expect(beginning).rejects.toThrow("only to loopback");
  }
  const { state } = await authorize(owner, "owner");
  await expect(complete(owner, { state, error: "access_denied" })).rejects.toThrow("refused (access_denied)");

  const late = await authorize(owner, "owner");
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 601_000 });
  onTestFinished(() => void vi.useRealTimers());
  await expect(complete(owner, late)).rejects.toThrow("has expired");
});

test("cached results and resources are each sign-in's own, and signing out ends them", async () => {
  const code = "return await mcp.cached.whoami()";
  const one = await signIn(await keyFor("one"), "one", "cached");
  const two = await signIn(await keyFor("two"), "two", "cached");
  const results: unknown[] = [];
  for (const client of [one, two, one, two]) results.push((await run(client, code)).result);
  expect(results).toEqual(["one", "two", "one", "two"]);
  expect(callsBy("one")).toHaveLength(1);
  const { items } = await two.listContent({ kind: "resources" });
  expect(items.map(({ name }) => name)).toEqual(["two"]);
  const read = await run(two, 'return await mcp.std.read_resource({ server: "cached", uri: "crm://me" })');
  expect(read.result).toMatchObject([{ text: "two" }]);

  await one.request("DELETE", "/v1/sign-ins/cached");
  const waiting = await run(one, code);
  expect(waiting.status).toBe("waiting");
  await signIn(one, "another-account", "cached");
  expect((await system.ended(waiting.id)).result).toBe("another-account");
});

test("a call that needs a wider scope asks for another sign-in, and is then made once", async () => {
  const client = await signIn(await keyFor("widens"), "widens");
  const waiting = await run(client, "return await mcp.crm.purge()");
  expect(waiting.pending).toMatchObject([{ signIn: { server: "crm", person: "widens" } }]);
  await signIn(client, "widens");
  expect((await system.ended(waiting.id)).result).toBe("widens");
  expect(callsBy("widens")).toHaveLength(1);
});

test("many calls renew a token once", async () => {
  const client = await signIn(await keyFor("renews"), "renews");
  await run(client);
  provider.expireTokens();
  provider.grants.length = 0;
  const { result } = await run(
    client,
    "return await Promise.all([1, 2, 3, 4].map((n) => mcp.crm.note({ n })))",
  );
  expect(result).toEqual(Array(4).fill("renews"));
  expect(provider.grants).toMatchObject([{ type: "refresh_token" }]);
});

test("a fork, a mend and an undo act as whoever made the run, and nobody else's edit is sent", async () => {
  const author = await signIn(await keyFor("author"), "author", "gated");
  const reviewer = await signIn(await keyFor("reviewer", "approver"), "reviewer", "gated");
  const code = "return await mcp.gated.note({ n: 1 })";
  const answer = async (view: RunView, given = {}) =>
    reviewer.decide(view.id, view.pending[0]!.id, { action: "approve", ...given }, WAIT);

  expect((await answer(await run(author, code))).result).toBe("author");
  const edited = await answer(await run(author, code), { args: [{ n: 2 }] });
  expect(edited.error?.message).toContain("someone else has changed");

  const rejected = await answer(await run(author, code), { action: "reject" });
  const fork = await reviewer.fork(rejected.id, { decision: "d1", action: "approve" }, WAIT);
  expect(fork.result).toBe("reviewer");
  const mend = await reviewer.submit({ code, continues: rejected.id }, WAIT);
  expect((await answer(mend)).result).toBe("reviewer");

  const undoing = await run(author, 'compensate({ tool: "gated:note", args: {} }); throw new Error("No.")');
  await system.ended((await answer(undoing)).id);
  expect(callsBy("author")).toHaveLength(2);

  const steered = await run(author, 'await ask.human("Go?"); return await mcp.gated.whoami()');
  await reviewer.command(steered.id, { type: "update_state", context: { account: 7 } }, {});
  const refused = await answer(steered, { action: "answer", value: "yes" });
  expect(refused.error?.message).toContain("someone else has changed");

  const asked = await run(author, 'return await mcp.gated.whoami({ about: await ask.agent("Whom?") })');
  const answered = await answer(asked, { action: "answer", value: "payroll" });
  expect(answered.error?.message).toContain("someone else has changed");
});

test("a shared sign-in needs an admin, and uses a metadata document or a client that is known", async () => {
  const document = await (await fetch(`${operator.url}/oauth/client.json`)).json();
  closed.documents.set(`${PUBLIC_URL}/oauth/client.json`, document);
  const agent = await keyFor("shares");
  await expect(authorize(agent, "team", "described", closed)).rejects.toThrow("needs the role admin");

  for (const server of ["described", "known"]) {
    await signIn(operator, "team", server, closed);
    expect((await run(agent, `return await mcp.${server}.whoami()`)).result).toBe("team");
  }
  expect(closed.grants.map(({ client }) => client)).toEqual([document.client_id, "known"]);

  await operator.request("DELETE", "/v1/sign-ins/described");
  expect((await run(agent, "await mcp.described.whoami()")).error?.message).toContain("needs a sign-in");
});

test("a tenant's own server takes sign-ins, which go with the server and with the tenant", async () => {
  const own = { ...crm, oauth: { ...crm.oauth, grant: "authorization_code" } };
  const found = async () => {
    await operator.request("POST", "/v1/tenants", { body: { id: "team" } });
    const admin = await keyFor("member", "admin", "team");
    await admin.request("PUT", "/v1/servers/crm", { body: own });
    return admin;
  };
  const isSignedIn = async (client: GatewayClient) =>
    (await client.request<SignInListing>("GET", "/v1/sign-ins")).signIns[0]?.signedIn;
  const admin = await signIn(await found(), "member");
  await admin.request("PUT", "/v1/servers/crm", {
    body: { ...own, timeoutMs: 5000 },
    headers: { "if-match": "*" },
  });
  expect(await isSignedIn(admin)).toBe(true);
  await admin.request("DELETE", "/v1/servers/crm");
  expect(await isSignedIn(await found())).toBe(false);

  await signIn(admin, "member");
  await operator.request("DELETE", "/v1/tenants/team");
  expect(await isSignedIn(await until(() => found().catch(() => undefined)))).toBe(false);
});
