import { until } from "@reprise/testing";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { startTestGateway } from "../fixtures/test-gateway.ts";

let api;
beforeAll(async () => void (api = await startTestGateway()));
afterAll(() => api.stop());
afterEach(() => vi.useRealTimers());

const me = async (key, headers?) => (await api.send("GET", "/v1/me", { key, headers })).body;
const issue = async (tenant, body, key?) => api.send("POST", `/v1/tenants/${tenant}/keys`, { body, key });

async function everyRoute() {
  const { paths } = (await api.send("GET", "/v1/openapi.json")).body;
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      method: method.toUpperCase(),
      path,
      role: operation["x-role"],
    })),
  );
}

test("another tenant's run is like no run at all", async () => {
  const key = await api.keyFor("acme", "admin");
  const { id } = await api.client.submit({ code: "return 1;" });
  const bodies = { decisions: { action: "approve" }, commands: { type: "abort" } };
  // The executor looks these two up, in the tenant that the gateway names.
  const routes = (await everyRoute()).filter(({ path }) => /\{run\}(?!\/(replay|fork))/.test(path));
  expect(routes.length).toBeGreaterThan(7);
  for (const { method, path } of routes) {
    const reply = await api.send(method, path.replace(/\{\w+\}/g, id), {
      key,
      body: method === "GET" ? undefined : bodies[path.split("/")[4]],
    });
    expect([reply.status, reply.body.detail], path).toEqual([404, `There is no run "${id}".`]);
  }
  expect((await api.send("GET", "/v1/runs", { key })).body).toEqual({ runs: [] });
  expect((await api.send("GET", "/v1/export", { key })).body).not.toContain(id);
});

test("a key is shown once and stored as a hash", async () => {
  const { key, id } = (await issue("default", { role: "approver" })).body;
  expect(await me(key)).toEqual({ tenant: "default", id, role: "approver" });
  const listed = (await api.send("GET", "/v1/tenants/default/keys")).body.keys;
  expect(listed.at(-1)).toEqual({
    id,
    tenant: "default",
    role: "approver",
    revoked: false,
    createdAt: expect.any(Number),
    lastUsedAt: expect.any(Number),
  });
  const stored = await api.context.bus.streams.read({ topic: "control.access", tenant: "default" });
  expect(JSON.stringify(stored)).not.toContain(key.slice(-43));
});

test("a key goes by its name, which can be given later", async () => {
  const { key, id } = (await issue("default", { role: "agent" })).body;
  const rename = (name) => api.send("PATCH", `/v1/tenants/default/keys/${id}`, { body: { name } });
  expect((await rename(" Night shift ")).body.name).toBe("Night shift");
  expect(await me(key)).toMatchObject({ id, name: "Night shift" });
  for (const name of [" ", "a\nb", "\u001b[2J", "\u202Eab", "a".repeat(101)])
    expect((await rename(name)).status).toBe(400);
});

test("a key's last use is written once a minute, however much it is used", async () => {
  const { key, id, lastUsedAt } = (await issue("default", { role: "agent" })).body;
  expect(lastUsedAt).toBeUndefined();
  const lastUse = async () =>
    (await api.send("GET", "/v1/tenants/default/keys")).body.keys.find((one) => one.id === id).lastUsedAt;
  const start = Date.now() + 60_000;
  for (const [elapsed, recorded] of [
    [0, 0],
    [59_000, 0],
    [60_000, 60_000],
  ]) {
    vi.useFakeTimers({ toFake: ["Date"], now: start + elapsed });
    await me(key);
    expect(await lastUse()).toBe(start + recorded);
    vi.useRealTimers();
  }
});

test("a key with another secret, or under another tenant's name, is not valid", async () => {
  const key = await api.keyFor("acme", "admin");
  for (const other of [
    key.slice(0, -43) + "A".repeat(43),
    key.replace("acme", "default"),
    key.replace("acme", "nobody"),
  ]) {
    expect((await me(other)).detail).toBe("The key is not valid.");
  }
});

test("a key works on every replica until it is revoked on any", async () => {
  const replica = await startTestGateway({ bus: api.context.bus });
  const there = async (key) => (await replica.send("GET", "/v1/me", { key })).body;
  const { key, id } = (await issue("default", { role: "agent" })).body;
  expect((await there(key)).id).toBe(id);
  const revoke = async () => (await api.send("DELETE", `/v1/tenants/default/keys/${id}`)).body.revoked;
  expect([await revoke(), await revoke()]).toEqual([true, true]);
  expect((await me(key)).detail).toBe("The key has been revoked.");
  await until(async () => (await there(key)).status === 401);
  await replica.stop();
});

test("a key expires", async () => {
  const expiresAt = Date.now() + 3_600_000;
  const { key } = (await issue("default", { role: "agent", expiresAt })).body;
  expect((await me(key)).role).toBe("agent");
  vi.useFakeTimers({ toFake: ["Date"], now: expiresAt });
  expect((await me(key)).detail).toBe("The key has expired.");
  expect((await issue("default", { role: "agent", expiresAt })).body.detail).toContain("has passed");
});

test("an admin manages its own tenant's keys only, and nobody issues an operator's", async () => {
  const key = await api.keyFor("acme", "admin");
  expect((await issue("acme", { role: "agent" }, key)).status).toBe(201);
  expect((await issue("default", { role: "agent" }, key)).status).toBe(404);
  expect((await api.send("GET", "/v1/tenants/default/keys", { key })).status).toBe(404);
  expect((await api.send("DELETE", "/v1/tenants/acme/keys/none", { key })).status).toBe(404);
  expect((await issue("nobody", { role: "agent" })).status).toBe(404);
  expect((await issue("default", { role: "operator" })).status).toBe(400);
});

test("a tenant is made once, under a name that is safe in a subject", async () => {
  const make = (id) => api.send("POST", "/v1/tenants", { body: { id } });
  const replies = await Promise.all([make("globex"), make("globex")]);
  expect(replies.map(({ body }) => body.created).sort()).toEqual([false, true]);
  for (const id of ["*", ">", "a.b", "a b", "", "A"]) expect((await make(id)).status).toBe(400);
  expect((await api.send("GET", "/v1/tenants")).body.tenants).toContainEqual({ id: "globex" });
});

test("a caller can lower its role, and never raise it", async () => {
  expect((await api.client.withRole("agent").me()).role).toBe("agent");
  const key = await api.keyFor("default", "agent");
  expect((await me(key, { "reprise-role": "operator" })).role).toBe("agent");
  expect((await me(key, { "reprise-role": "king" })).code).toBe("invalid_request");
});

test("an amendment to the policy is listed and can be undone", async () => {
  const tool = "my files:write/all";
  const by = await api.client.me();
  await api.context.control.policy.update("default", () => ({
    type: "policy.amended",
    by,
    tool,
    amendment: "always_allow",
  }));
  const path = "/v1/policy/amendments";
  expect((await api.send("GET", path)).body).toEqual({
    amendments: [{ tool, amendment: "always_allow" }],
    rules: [],
  });
  const undo = () => api.send("DELETE", `${path}/${encodeURIComponent(tool)}`);
  expect((await undo()).body).toEqual({ amendments: [], rules: [] });
  expect((await undo()).status).toBe(404);
});
