// Quotas, through two gateways on one JetStream.
import { startNats, until } from "@reprise/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { OPENING_MS_MAX } from "../../../services/gateway/src/quotas/unfinished-runs.ts";
import { remoteCli } from "../../support/cli.ts";
import { CLIENTS, connect } from "../../support/mcp-clients.ts";
import { shared, sharedSystem } from "../../support/shared.ts";
import { WAIT } from "../../support/system.ts";
import { newTenant, setQuotas } from "../../support/tenants.ts";

const ASKING = 'return await ask.agent("Go on?");';

const nats = shared(await startNats());
const config = { quotas: { concurrentRuns: 50 } };
const first = await sharedSystem({ natsUrl: nats.url, config });
const second = await sharedSystem({ natsUrl: nats.url, config, lab: first.lab, services: ["gateway"] });
const operator = first.client;
const cli = remoteCli(operator);

async function tenantWith(quotas) {
  const tenant = await newTenant(operator);
  await setQuotas(operator, tenant.id, quotas);
  await second.context.control.quotas.latest(tenant.id);
  let sent = 0;
  /** Each request goes to the other gateway. */
  const post = (path, body, headers = {}) =>
    fetch([first, second][sent++ % 2].client.url + path, {
      method: "POST",
      headers: { authorization: `Bearer ${tenant.key}`, "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
  return { ...tenant, post, usage: () => tenant.client.request("GET", "/v1/usage") };
}

async function flood({ post }, count, code) {
  const replies = await Promise.all(Array.from({ length: count }, () => post("/v1/runs", { code })));
  const accepted = await Promise.all(replies.filter(({ ok }) => ok).map((reply) => reply.json()));
  return { accepted, refused: replies.filter(({ ok }) => !ok) };
}

test("the request rate holds across replicas, and leaves reading, deciding, aborting and erasing free", async () => {
  const tenant = await tenantWith({ requestsPerMinute: 3 });
  const { accepted, refused } = await flood(tenant, 12, ASKING);
  expect([accepted.length, new Set(refused.map(({ status }) => status))]).toEqual([3, new Set([429])]);
  expect(Number(refused[0].headers.get("retry-after"))).toSatisfy((seconds) => seconds > 1 && seconds <= 20);
  expect(await refused[0].json()).toMatchObject({
    code: "quota_exceeded",
    detail: expect.stringContaining("3 a minute"),
  });
  expect((await tenant.post("/v1/plans", { code: "return 1;" })).status).toBe(429);
  expect((await tenant.post("/v1/rebuild")).status).toBe(429);
  expect((await tenant.post(`/v1/tenants/${tenant.id}/keys`, { role: "agent" })).status).toBe(201);

  const { client } = tenant;
  const [answered, aborted] = await Promise.all(accepted.map(({ id }) => client.run(id, WAIT)));
  await client.decide(answered.id, answered.pending[0].id, { action: "answer", value: "one" }, WAIT);
  await client.command(aborted.id, { type: "abort" }, WAIT);
  await client.request("DELETE", `/v1/runs/${answered.id}`);
  expect(await tenant.usage()).toMatchObject({ requestsLeft: 0, unfinishedRuns: 1 });
  expect((await (await newTenant(operator)).run("return 1;")).status).toBe("completed");
});

test("concurrent runs hold across replicas, and a run that ends makes room at once", async () => {
  const tenant = await tenantWith({ concurrentRuns: 3 });
  const { accepted, refused } = await flood(tenant, 12, ASKING);
  expect([accepted.length, refused.length]).toEqual([3, 9]);
  expect([refused[0].status, refused[0].headers.get("retry-after")]).toEqual([429, "1"]);

  await tenant.client.command(accepted[0].id, { type: "abort" }, WAIT);
  await tenant.client.run(accepted[0].id, { ...WAIT, until: "ended" });
  expect((await flood(tenant, 4, ASKING)).accepted).toHaveLength(1);
  expect((await tenant.usage()).unfinishedRuns).toBe(3);
});

test("a repeated submission is not a new run, and a fork or an MCP call is", async () => {
  const tenant = await tenantWith({ concurrentRuns: 1 });
  const original = await tenant.run(ASKING);
  const decision = original.pending[0].id;
  await tenant.client.decide(original.id, decision, { action: "answer", value: "one" }, WAIT);
  const fork = (named) =>
    tenant.client.fork(original.id, { decision: named, action: "answer", value: "two" }, WAIT);
  await expect(fork("no such decision")).rejects.toMatchObject({ code: "not_found" });

  const submit = async () =>
    (await tenant.post("/v1/runs", { code: ASKING }, { "idempotency-key": "k" })).json();
  const { id } = await submit();
  expect([(await submit()).id, (await submit()).id]).toEqual([expect.any(String), id]);
  await expect(fork(decision)).rejects.toMatchObject({ code: "quota_exceeded" });
  const mcp = await connect(second, CLIENTS[0], { key: tenant.key });
  const refused = await mcp.call("execute", { code: "return 1;" });
  expect(refused).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/quota.*again in 1 s/) }],
  });

  expect((await mcp.control(id, "command", { command: { type: "abort" } })).status).toBe("aborted");
  expect((await fork(decision)).result).toBe("two");
});

test("a slot that a gateway took just before it died comes back", async () => {
  const tenant = await tenantWith({ concurrentRuns: 1 });
  const handOff = vi.spyOn(first.context.messenger, "handOff").mockRejectedValueOnce(new Error("Killed."));
  onTestFinished(() => void vi.useRealTimers());
  await expect(tenant.run("return 1;")).rejects.toThrow("500");
  handOff.mockRestore();
  await expect(tenant.run("return 1;")).rejects.toMatchObject({ code: "quota_exceeded" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + OPENING_MS_MAX, shouldAdvanceTime: true });
  expect((await tenant.run("return 1;")).status).toBe("completed");
});

test("runs that began before the quota was set count against it", async () => {
  const tenant = await tenantWith({ concurrentRuns: null });
  await tenant.run(ASKING);
  await setQuotas(operator, tenant.id, { concurrentRuns: 1 });
  await expect(tenant.run("return 1;")).rejects.toMatchObject({ code: "quota_exceeded" });
});

test("a tenant that stores too much adds nothing until it erases", async () => {
  const tenant = await tenantWith({ storedBytes: 100_000 });
  const large = await tenant.run('return "x".repeat(700_000);');
  expect((await tenant.usage()).storedBytes.journals).toBeGreaterThan(700_000);
  await expect(tenant.run("return 1;")).rejects.toThrow(/stores \d+ bytes, and its quota is 100000/);
  await until(async () => (await flood(tenant, 2, "return 1;")).refused.length === 2);
  expect((await tenant.post("/v1/traces", { traces: [] })).status).toBe(429);

  await tenant.client.request("DELETE", `/v1/runs/${large.id}`);
  await until(async () => (await flood(tenant, 2, "return 1;")).accepted.length === 2);
});

test("answers that are slow to check are held back, and the question can still be rejected", async () => {
  const { client, run } = await newTenant(operator);
  const { id, pending } = await run('await ask.agent({ question: "?", schema: { pattern: "^(a+)+$" } });');
  const decide = (answer) => client.decide(id, pending[0].id, answer, WAIT);
  const slow = { action: "answer", value: `${"a".repeat(80)}!` };
  await until(() => decide(slow).catch(({ code }) => code === "quota_exceeded"));
  expect((await decide({ action: "reject" })).status).toBe("failed");
});

test("a new tenant has generous quotas, and the operator's own has only those that are configured", async () => {
  const quotasOf = async (client) => (await client.request("GET", "/v1/usage")).quotas;
  expect(await quotasOf((await newTenant(operator)).client)).toEqual({
    requestsPerMinute: 12_000,
    concurrentRuns: 50,
    storedBytes: 10 * 1024 ** 3,
  });
  expect(await quotasOf(operator)).toEqual({ concurrentRuns: 50 });
});

test("a tenant without quotas costs no look at a record or at its size", async () => {
  const tenant = await tenantWith({ concurrentRuns: null, requestsPerMinute: null, storedBytes: null });
  const { records, storage } = second.context.bus;
  const spies = [vi.spyOn(records, "get"), vi.spyOn(records, "put"), vi.spyOn(storage, "bytes")];
  const calls = () =>
    spies.flatMap((spy) => spy.mock.calls).filter(([, key = ""]) => !key.startsWith("keys.")).length;
  expect([(await flood(tenant, 4, "return 1;")).accepted.length, calls()]).toEqual([4, 0]);
  await setQuotas(operator, tenant.id, { concurrentRuns: "default" });
  await until(async () => (await flood(tenant, 2, "return 1;")) && calls() > 0);
});

test("only the operator sets quotas, and the command line shows and changes them", async () => {
  const tenant = await newTenant(operator);
  const own = tenant.client.request("PATCH", `/v1/tenants/${tenant.id}/quotas`, {
    body: { concurrentRuns: null },
  });
  await expect(own).rejects.toMatchObject({ code: "forbidden" });
  await expect(setQuotas(operator, tenant.id, { concurrentRuns: 0 })).rejects.toThrow("concurrentRuns");
  await expect(setQuotas(operator, "nobody", {})).rejects.toMatchObject({ code: "not_found" });

  const reprise = (...args) => cli.reprise(args);
  const quotas = (...args) => reprise("quotas", "--tenant", tenant.id, ...args);
  await quotas("set", "--stored-bytes", "2MB", "--concurrent-runs", "none", "--retention-days", "30");
  expect((await quotas()).stdout).toMatch(/Concurrent runs +none +its own +0\nStored bytes +2,097,152/);
  const { stdout } = await quotas("set", "--concurrent-runs", "default", "--json");
  expect(JSON.parse(stdout).quotas).toEqual({
    requestsPerMinute: 12_000,
    concurrentRuns: 50,
    storedBytes: 2_097_152,
    retentionDays: 30,
  });
  expect((await quotas("set", "--concurrent-runs", "2MB")).code).toBe(2);

  const { id } = await first.run("return 1;");
  expect((await reprise("erase", id)).stdout).toContain(`Erased ${id}`);
  expect((await reprise("tenants", "delete", tenant.id)).stderr).toContain("--yes");
  expect((await reprise("tenants", "delete", tenant.id, "--yes")).stdout).toBe(`Deleted ${tenant.id}.\n`);
});
