import { afterAll, afterEach, expect, test, vi } from "vitest";
import { OPERATOR_KEY, startTestGateway } from "../fixtures/test-gateway.ts";
import { startGateway } from "../index.ts";
import { CODE_TTL_MS, SESSION_TTL_MS } from "./browser-sessions.ts";
import { TICKETS_MAX } from "./ticket-store.ts";

const { send, keyFor, context, stop } = await startTestGateway();
afterAll(stop);
afterEach(() => vi.useRealTimers());

const newCode = async (options = {}) => (await send("POST", "/v1/sign-in-codes", options)).body.code;
const redeem = (code, headers = {}) =>
  send("POST", "/v1/session/link", { key: null, headers: { "reprise-code": code, ...headers } });
const asBrowser = ({ headers, body }) => ({
  key: null,
  headers: { cookie: headers["set-cookie"][0].split(";")[0], "reprise-session": body.proof },
});
const signIn = async (options = {}) => asBrowser(await send("POST", "/v1/session", options));
const statusOf = async (browser) => (await send("GET", "/v1/me", browser)).status;
const advanceClock = (ms) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });

test("a code signs in one of several who try at once", async () => {
  const code = await newCode();
  const replies = await Promise.all(Array.from({ length: 5 }, () => redeem(code)));
  expect(replies.map(({ status }) => status).sort()).toEqual([201, 401, 401, 401, 401]);
  const won = replies.find(({ status }) => status === 201);
  expect((await send("GET", "/v1/me", asBrowser(won))).body).toMatchObject({ role: "operator" });
  expect(won.headers["set-cookie"][0]).toMatch(/Path=\/v1;.*HttpOnly; SameSite=Strict$/);
});

test("the cookie is Secure for a page on HTTPS", async () => {
  const { headers } = await redeem(await newCode(), { host: "localhost", origin: "https://localhost" });
  expect(headers["set-cookie"][0]).toContain("; Secure");
});

test("codes and sessions expire", async () => {
  const [code, browser] = [await newCode(), await signIn()];
  advanceClock(CODE_TTL_MS);
  expect((await redeem(code)).body.detail).toMatch(/used, or has expired/);
  expect(await statusOf(browser)).toBe(200);
  advanceClock(SESSION_TTL_MS);
  expect(await statusOf(browser)).toBe(401);
});

test("neither half of a session is any use alone, and a code is not a session", async () => {
  const { cookie, "reprise-session": proof } = (await signIn()).headers;
  const codeAsCookie = cookie.replace(/=.*/, `=${await newCode()}`);
  for (const headers of [
    { cookie },
    { cookie, "reprise-session": "" },
    { "reprise-session": proof },
    { cookie: codeAsCookie, "reprise-session": "" },
  ]) {
    expect(await statusOf({ key: null, headers })).toBe(401);
  }
  for (const code of [cookie.split("=")[1], "", "a.b.c", "*.>"])
    expect((await redeem(code)).status).toBe(401);
});

test("a page on another port cannot use a session", async () => {
  const { headers } = await signIn();
  expect(await statusOf({ key: null, headers: { ...headers, origin: "http://127.0.0.1:3000" } })).toBe(403);
});

test("a session works on another replica, until it is signed out of", async () => {
  const replica = await startGateway(context, { host: "127.0.0.1", port: 0, operatorKey: OPERATOR_KEY });
  const browser = await signIn();
  const there = async () => (await fetch(`${replica.url}/v1/me`, browser)).status;
  expect(await there()).toBe(200);
  expect((await send("DELETE", "/v1/session", browser)).status).toBe(204);
  expect(await there()).toBe(401);
  await replica.stop();
});

test("revoking a key ends its sessions and its codes", async () => {
  const key = await keyFor("acme", "approver");
  const [browser, code] = [await signIn({ key }), await newCode({ key })];
  const { body: who } = await send("GET", "/v1/me", browser);
  expect(who).toMatchObject({ tenant: "acme", role: "approver" });
  await send("DELETE", `/v1/tenants/acme/keys/${who.id}`);
  expect(await statusOf(browser)).toBe(401);
  expect((await redeem(code)).status).toBe(401);
});

test("a lowered role stays lowered, and cannot crowd out the key's other sessions", async () => {
  const person = await signIn();
  const lowered = { headers: { "reprise-role": "agent" } };
  const agent = asBrowser(await redeem(await newCode(lowered)));
  const raising = { key: null, headers: { ...agent.headers, "reprise-role": "operator" } };
  expect((await send("GET", "/v1/me", raising)).body.role).toBe("agent");
  for (let count = 0; count < TICKETS_MAX; count++) await signIn(lowered);
  expect([await statusOf(agent), await statusOf(person)]).toEqual([401, 200]);
});

test("a session cannot prolong itself", async () => {
  const browser = await signIn();
  expect((await send("POST", "/v1/session", browser)).status).toBe(403);
  expect((await send("POST", "/v1/sign-in-codes", browser)).status).toBe(403);
});

test("what is stored holds neither the key nor the browser's secrets", async () => {
  const put = vi.spyOn(context.bus.records, "put");
  const key = await keyFor("globex", "admin");
  const { cookie, "reprise-session": proof } = (await signIn({ key })).headers;
  expect(put).toHaveBeenCalled();
  for (const secret of [key.slice(-43), cookie.slice(-32), proof]) {
    expect(JSON.stringify(put.mock.calls)).not.toContain(secret);
  }
  put.mockRestore();
});
