// The moments between a call being cleared and its leaving. tests/integration/tenancy has the rest, through the API.
import { randomUUID } from "node:crypto";
import type { ServerRequest } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { saveEntry, Vault } from "@reprise/upstream";
import { expect, it } from "vitest";
import { openToolbox, valueOf } from "./fixtures/test-toolbox.ts";
import { MockServer, said } from "./fixtures/mock-server.ts";

const ADMIN = { tenant: "acme", id: "key-1", role: "admin" } as const;
const NOT_SENT = { kind: "error", message: expect.stringContaining("was not sent") };

async function setUp(config: object = {}) {
  const opened = await openToolbox({ tenantServers: { allow: ["127.0.0.1"] }, ...config });
  const { context, toolbox } = opened;
  async function change(event: object) {
    await context.control.servers.update("acme", () => ({ by: ADMIN, server: "mock", ...event }) as never);
    await toolbox.published("acme");
  }
  async function register(request: ServerRequest) {
    const version = randomUUID();
    await saveEntry(new Vault(context.bus.records, "acme", context), { name: "mock", version }, request);
    const outline = { transport: "http", address: "", headerNames: [], oauth: false };
    await change({ type: "server.registered", version, outline });
  }
  const work = (rest: object = {}) => opened.call("mock:work", {}, { tenant: "acme", ...rest });
  return { ...opened, change, register, work };
}

it("shares no session between two tenants with one upstream address", async () => {
  const mock = await MockServer.start();
  const { call, register, work } = await setUp({ mcpServers: { mock: { url: mock.url } } });
  await register({ url: mock.url });
  await Promise.all([call("mock:work"), work()]);
  expect(new Set(mock.calls.map(({ session }) => session)).size).toBe(2);
});

it("never sends a call that was cleared for one address to another", async () => {
  const [first, second] = [await MockServer.start(), await MockServer.start()];
  const { toolbox, register, work } = await setUp();
  await register({ url: first.url });
  const { digest } = (await toolbox.resolve("acme", ["mock", "work"])).found;
  await register({ url: second.url });
  expect(await work({ digest })).toEqual(NOT_SENT);
  await register({ url: first.url, headers: { token: "a-new-token" } });
  expect(await work({ digest })).toEqual(valueOf("done"));
  expect(second.calls).toEqual([]);
});

it.each([
  ["denied", { type: "policy.set", policy: { approvalMode: "deny", tools: {} } }, NOT_SENT],
  ["removed", { type: "server.unregistered" }, NOT_SENT],
  ["given new credentials", undefined, { kind: "unsent", reason: "The entry of mock has changed." }],
])("holds back a call that waits for a slot while its server is %s", async (_what, event, outcome) => {
  const mock = await MockServer.start();
  mock.onCall = () => {};
  const { change, register, work } = await setUp();
  await register({ url: mock.url, concurrency: 1 });
  const calls = Promise.all([work(), work()]);
  await until(() => mock.calls.length > 0);
  await (event ? change(event) : register({ url: mock.url, headers: { token: "a-new-token" } }));
  mock.calls[0]!.answer(said("done"));
  expect(await calls).toEqual([valueOf("done"), outcome]);
  expect(mock.calls).toHaveLength(1);
});

it("keeps a run's stateful session through new credentials, and closes the connections of a removed server", async () => {
  const mock = await MockServer.start();
  const { change, register, work } = await setUp();
  await register({ url: mock.url, stateful: true });
  await work();
  await register({ url: mock.url, stateful: true, headers: { token: "a-new-token" } });
  await work({ continuesSession: true });
  const [before, after] = mock.calls;
  expect([after!.session, after!.request.headers.token]).toEqual([before!.session, "a-new-token"]);
  await change({ type: "server.unregistered" });
  await until(() => mock.listeners.size === 0 && after!.request.socket.destroyed);
});
