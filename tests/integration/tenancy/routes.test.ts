// Walks every route of the OpenAPI document, so that a new one is checked without being listed here.
import type { Role, RunView } from "@reprise/contracts";
import { SERVICE_NAMES } from "@reprise/server";
import { Lab, ScriptedModel } from "@reprise/testing";
import { describe, expect, test } from "vitest";
import { shared, sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY } from "../../support/system.ts";

const ROLES: readonly Role[] = ["agent", "approver", "admin", "operator"];
/** In all that the first tenant makes. */
const MARK = "firstonly";

const [lab, model] = [shared(await new Lab().listen()), shared(await new ScriptedModel().listen())];
const system = await sharedSystem({
  lab,
  services: SERVICE_NAMES,
  config: { tenantServers: { allow: ["127.0.0.1"] }, models: { scripted: { url: model.url, model: "m" } } },
});

/** A key, or the headers of a dashboard session. */
type Credential = string | Record<string, string> | undefined;

async function send(credential: Credential, method: string, path: string, body?: unknown) {
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    ...(typeof credential === "string" ? { authorization: `Bearer ${credential}` } : credential),
  };
  const response = await fetch(system.client.url + path, { method, headers, body: JSON.stringify(body) });
  // A stream that only follows something may have no end.
  const isStream =
    !(method === "POST" && path === "/mcp") &&
    response.headers.get("content-type")?.startsWith("text/event-stream");
  const text = isStream ? await response.body!.cancel().then(() => "") : await response.text();
  return { status: response.status, text };
}

async function must(key: string, method: string, path: string, body?: unknown) {
  const { status, text } = await send(key, method, path, body);
  if (status >= 300) throw new Error(`${method} ${path}: ${text}`);
  return JSON.parse(text);
}

async function sessionOf(key: string) {
  const headers = { authorization: `Bearer ${key}` };
  const response = await fetch(`${system.client.url}/v1/session`, { method: "POST", headers });
  const [cookie] = response.headers.getSetCookie()[0].split(";");
  return { cookie, "reprise-session": (await response.json()).proof };
}

async function tenantWithKeys(id: string) {
  await must(OPERATOR_KEY, "POST", "/v1/tenants", { id });
  const issue = (role: string) => must(OPERATOR_KEY, "POST", `/v1/tenants/${id}/keys`, { role });
  const [agent, approver, admin, spare] = await Promise.all(
    ["agent", "approver", "admin", "agent"].map(issue),
  );
  return { id, agent: agent.key, approver: approver.key, admin: admin.key, spare };
}

const [first, second] = [await tenantWithKeys(MARK), await tenantWithKeys("second")];
const sessions = {
  revoked: await sessionOf(second.spare.key),
  agent: await sessionOf(first.agent),
  stranger: await sessionOf(second.admin),
};
await must(second.admin, "DELETE", `/v1/tenants/second/keys/${second.spare.id}`);

async function populateFirst() {
  const own = (method: string, path: string, body?: unknown) => must(first.admin, method, path, body);
  const run = (tool: string): Promise<RunView> =>
    own("POST", "/v1/runs?wait=60000", {
      code: `return await mcp.${MARK}.${tool}({ key: "k" });`,
      intent: MARK,
    });
  await own("PUT", `/v1/servers/${MARK}`, { url: lab.url });
  await own("PUT", `/v1/policy/servers/${MARK}`, { approvalMode: "writes" });
  await own("PUT", "/v1/defaults", { tools: [MARK] });
  const [waiting, ended] = [await run("set"), await run("append")];
  const answer = { action: "approve", remember: "always_allow" };
  await own("POST", `/v1/runs/${ended.id}/decisions/${ended.pending[0].id}?wait=60000`, answer);
  await own("POST", "/v1/capabilities", { run: ended.id, name: MARK });
  const other = await own("POST", "/v1/runs?wait=60000", { code: "return 2;" });
  await own("POST", "/v1/capabilities", { run: other.id, name: MARK });
  model.otherwise(MARK);
  const chat = await own("POST", "/v1/chat", { text: MARK });
  return { waiting, ended, chat };
}

const { waiting, ended, chat } = await populateFirst();

async function exportOfSecond() {
  const { id } = await must(second.admin, "POST", "/v1/runs?wait=60000", { code: "return 1;" });
  const { text } = await send(second.admin, "GET", `/v1/runs/${id}/export`);
  const lines = text.trim().split("\n");
  return lines.map((line) => JSON.parse(line)).find(({ kind }) => kind === "run");
}

/** What of the first tenant's fills a path parameter, by the step before it. */
const RESOURCES: Record<string, string> = {
  tenants: first.id,
  keys: first.spare.id,
  servers: MARK,
  "sign-ins": MARK,
  amendments: `${MARK}:append`,
  runs: waiting.id,
  decisions: waiting.pending[0].id,
  capabilities: MARK,
  versions: "2",
  chat: chat.conversation,
  messages: chat.message,
};

const EDGE = { from: "a:one", to: "a:two" };

/** For the routes that refuse an empty body. Those that name a resource in it name the first tenant's. */
const BODIES: Record<string, object> = {
  "POST /v1/tenants/{tenant}/keys": { role: "admin" },
  "PATCH /v1/tenants/{tenant}/keys/{id}": { name: "Renamed" },
  "PATCH /v1/tenants/{tenant}/quotas": { requestsPerMinute: 1_000_000 },
  "PUT /v1/servers/{server}": { url: lab.url },
  "PUT /v1/policy/servers/{server}": {
    version: (await must(first.admin, "GET", `/v1/policy/servers/${MARK}`)).version,
  },
  "POST /v1/policy/servers/{server}/accept": { reviewVersion: "any" },
  "POST /v1/runs/{run}/decisions/{decision}": { action: "approve" },
  "POST /v1/runs/{run}/commands": { type: "abort" },
  "POST /v1/runs/{run}/fork": { decision: RESOURCES.decisions, action: "reject" },
  "PATCH /v1/capabilities/{name}": { intent: "changed" },
  "POST /v1/capabilities": { run: ended.id, name: "taken" },
  "POST /v1/capability-file": { file: "format: 1\ncapabilities: []" },
  "POST /v1/chat": { text: "and then?", conversation: chat.conversation },
  "POST /v1/runs": { code: "return await mcp.std.cap_list();" },
  "POST /v1/previews": { code: "return await mcp.std.cap_list();" },
  "POST /v1/plans": { code: "return await mcp.std.cap_list();" },
  "POST /v1/replays": await exportOfSecond(),
  "POST /v1/traces": { traces: [{ intent: "list", success: true, calls: [{ tool: EDGE.from }] }] },
  "POST /v1/traces/erase": { all: true },
  "POST /v1/graph/edges": EDGE,
  "POST /mcp": {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: { name: "discover", arguments: { intent: "append a value to a list" } },
  },
  "POST /v1/sign-ins/{server}": { redirectUri: "http://127.0.0.1/callback" },
  "POST /v1/sign-ins/{server}/callback": { state: "any" },
  "POST /v1/content/list": { kind: "resources" },
  "POST /v1/content/read": { uri: "doc://index" },
  "POST /v1/content/complete": {
    ref: { type: "ref/prompt", name: "any" },
    argument: { name: "a", value: "" },
  },
  "POST /v1/content/subscribe": { uri: "doc://index" },
  "POST /v1/content/notices": { uris: [] },
  "POST /v1/exposed-calls": { name: `${MARK}__append` },
  "POST /v1/progress": { run: waiting.id },
  "POST /v1/discover": { intent: "append a value to a list" },
  "POST /v1/suggest": { intent: "append a value to a list" },
  "POST /v1/predict": { intent: "append a value to a list", calls: [] },
};
const NAMES_A_RESOURCE_IN_ITS_BODY = ["POST /v1/capabilities", "POST /v1/chat"];
/** It makes a server of the caller's own, under whatever name. */
const REGISTER = "PUT /v1/servers/{server}";

function fill(template: string): string {
  return template.replace(/([\w-]+)\/\{\w+\}/g, (_whole, step: string) => {
    if (!RESOURCES[step]) throw new Error(`Give the first tenant a resource for ${template}.`);
    return `${step}/${encodeURIComponent(RESOURCES[step])}`;
  });
}

const { paths } = await must(OPERATOR_KEY, "GET", "/v1/openapi.json");
const routes = Object.entries<object>(paths).flatMap(([template, operations]) =>
  Object.entries(operations).map(([verb, operation]) => {
    const method = verb.toUpperCase();
    const name = `${method} ${template}`;
    const body = operation.requestBody && (BODIES[name] ?? {});
    const query = template.startsWith("/v1/graph/") ? `?${new URLSearchParams(EDGE)}` : "";
    const call = (credential: Credential) => send(credential, method, fill(template) + query, body);
    const hasTarget = template.includes("{") || NAMES_A_RESOURCE_IN_ITS_BODY.includes(name);
    return { name, method, role: operation["x-role"], hasTarget, call };
  }),
);
const guarded = routes.filter(({ role }) => role !== "public");
const namesOf = (some: typeof routes) => some.map(({ name }) => name).sort();

test("only these routes need no key", () => {
  expect(namesOf(routes.filter(({ role }) => role === "public"))).toEqual([
    "GET /.well-known/oauth-protected-resource",
    "GET /.well-known/oauth-protected-resource/mcp",
    "GET /healthz",
    "GET /oauth/client.json",
    "GET /readyz",
    "GET /v1/openapi.json",
    "GET /v1/session/issuer",
    "POST /v1/session/issuer",
    "POST /v1/session/issuer/callback",
    "POST /v1/session/link",
  ]);
});

// The document and the guard read the same declaration, so the walk alone would not notice a role that is too low.
test("an agent's key can change nothing but its runs, chats, sessions, sign-ins and what is learned", () => {
  expect(namesOf(routes.filter(({ role, method }) => role === "agent" && method !== "GET"))).toEqual([
    "DELETE /mcp",
    "DELETE /v1/chat/{conversation}",
    "DELETE /v1/session",
    "DELETE /v1/sign-ins/{server}",
    "POST /mcp",
    "POST /v1/capabilities",
    "POST /v1/capabilities/{name}/check",
    "POST /v1/chat",
    "POST /v1/chat/{conversation}/messages/{message}/stop",
    "POST /v1/content/complete",
    "POST /v1/content/list",
    "POST /v1/content/notices",
    "POST /v1/content/read",
    "POST /v1/content/subscribe",
    "POST /v1/discover",
    "POST /v1/exposed-calls",
    "POST /v1/plans",
    "POST /v1/predict",
    "POST /v1/previews",
    "POST /v1/progress",
    "POST /v1/replays",
    "POST /v1/runs",
    "POST /v1/runs/{run}/collect",
    "POST /v1/runs/{run}/commands",
    "POST /v1/runs/{run}/decisions/{decision}",
    "POST /v1/runs/{run}/fork",
    "POST /v1/runs/{run}/replay",
    "POST /v1/session",
    "POST /v1/sign-in-codes",
    "POST /v1/sign-ins/{server}",
    "POST /v1/sign-ins/{server}/callback",
    "POST /v1/suggest",
    "POST /v1/traces",
    "POST /v1/train",
  ]);
});

test.each([
  ["operator", /^\w+ \/v1\/(tenants|tenants\/\{tenant\}|.*\/quotas|secrets\/.*)$/],
  ["admin", /^(PUT|DELETE) \/v1\/(servers|policy\/servers|defaults|runs)\b|\/(keys|changes|rebuild)\b/],
  ["approver", /^GET \/v1\/(servers|policy|export)\b|\/accept$/],
])("what is for the %s takes that role", (role, pattern) => {
  expect(new Set(routes.filter(({ name }) => pattern.test(name)).map((each) => each.role))).toEqual(
    new Set([role]),
  );
});

describe.each(guarded)("$name", ({ role, call }) => {
  test("refuses no key, a made-up key, a revoked key and its session, and a cookie alone", async () => {
    const madeUp = first.admin.slice(0, -43) + "x".repeat(43);
    const credentials = [
      undefined,
      madeUp,
      second.spare.key,
      sessions.revoked,
      { cookie: sessions.agent.cookie },
    ];
    const replies = await Promise.all(credentials.map(call));
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 401, 401, 401]);
  });

  if (role === "agent") return;
  test(`refuses every role below ${role}`, async () => {
    for (const lower of ROLES.slice(0, ROLES.indexOf(role)))
      expect((await call(first[lower])).status).toBe(403);
    expect((await call(sessions.agent)).status).toBe(403);
  });
});

describe("another tenant's admin", async () => {
  const views = ["runs", "servers", "policy", "policy/amendments", "defaults", "capabilities", "chat"];
  // A capability's confidence fades with time.
  const settled = (state: unknown) =>
    JSON.stringify(state, (key, value) => (key === "statistics" ? undefined : value), 1);
  const stateOfFirst = () =>
    Promise.all(
      [...views, `tenants/${MARK}/changes`].map((view) => must(first.admin, "GET", `/v1/${view}`)),
    ).then(settled);
  const before = await stateOfFirst();
  const allowed = guarded.filter(({ role }) => role !== "operator");

  test.each(allowed.filter(({ hasTarget, name }) => hasTarget && name !== REGISTER))(
    "finds nothing at $name",
    async ({ call }) => {
      expect(await call(second.admin)).toMatchObject({ status: 404 });
      expect(await call(sessions.stranger)).toMatchObject({ status: 404 });
    },
  );

  test.each(allowed.filter(({ hasTarget }) => !hasTarget))("learns nothing from $name", async ({ call }) => {
    const { status, text } = await call(second.admin);
    // A request that is refused for its form shows nothing. Give such a route an entry in BODIES.
    expect(status < 300 || status === 404 || status === 405, text).toBe(true);
    for (const trace of [MARK, waiting.id, ended.id, chat.conversation]) expect(text).not.toContain(trace);
  });

  test("has changed nothing of the first tenant's, even with a server of the same name", async () => {
    expect((await routes.find(({ name }) => name === REGISTER)!.call(second.admin)).status).toBe(200);
    await must(second.admin, "DELETE", `/v1/servers/${MARK}`);
    expect(await stateOfFirst()).toEqual(before);
    expect(lab.writes).toHaveLength(1);
  });

  test("finds nothing that it names in a query, a program or an MCP call", async () => {
    const control = { name: "control", arguments: { action: "wait", run: ended.id } };
    const seenBy = async (key: string) => {
      const run = (body: object) => send(key, "POST", "/v1/runs?wait=60000", body);
      const replies = await Promise.all([
        send(key, "GET", `/v1/decisions?run=${waiting.id}`),
        send(key, "GET", `/v1/runs?search=${MARK}`),
        send(key, "POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params: control }),
        run({ code: `await mcp.${MARK}.get({ key: "k" });` }),
        send(key, "POST", "/v1/plans", { code: `await capabilities.${MARK}();` }),
      ]);
      return replies.map(({ text }) => /"(decisions|runs|nodes)":\[\{|"status":"completed"/.test(text));
    };
    expect(await seenBy(second.admin)).toEqual([false, false, false, false, false]);
    expect(await seenBy(first.admin)).toEqual([true, true, true, true, true]);
  });
});

// Shows that each 404 above was for the tenant, and not for a mistake in the request.
describe("the first tenant, or for its own routes the operator,", () => {
  const sortKey = ({ method, name, role }: (typeof routes)[number]) =>
    method === "DELETE" ? 1000 - name.length + (role === "operator" ? 1000 : 0) : Number(method !== "GET");
  // A sign-in needs an authorization server, and has tests of its own.
  const targeted = guarded.filter(({ hasTarget, name }) => hasTarget && !name.includes("/sign-ins/"));
  const inOrder = targeted.sort((a, b) => sortKey(a) - sortKey(b));

  test.each(inOrder)("finds what is at $name", async ({ role, call }) => {
    const { status, text } = await call(role === "operator" ? OPERATOR_KEY : first.admin);
    expect(status < 300 || status === 409, text).toBe(true);
  });
});
