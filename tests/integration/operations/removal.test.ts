// Erasure, retention and the deletion of tenants, judged by searching the stores.
import { randomUUID } from "node:crypto";
import { connectJetStream } from "@reprise/bus";
import { handOffs } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { startExecutor } from "@reprise/services/executor";
import { startLearner } from "@reprise/services/learner";
import { Lab, startNats, startPostgres, testContext, until } from "@reprise/testing";
import pg from "pg";
import { afterAll, describe, expect, test, vi } from "vitest";
import { sweepAfter } from "../../support/retention.ts";
import { shared } from "../../support/shared.ts";
import { labConfig, startSystem, untilRefused, WAIT } from "../../support/system.ts";
import { newTenant, setQuotas } from "../../support/tenants.ts";
import { inJetStream, inLogFiles, inPostgres } from "./stores.ts";

const POLLING = { timeout: 60_000, interval: 200 };
const ASKING = 'return await ask.agent("Go on?");';

const [nats, postgres, lab] = (await Promise.all([startNats(), startPostgres(), new Lab().listen()])).map(
  shared,
);

const newMarker = () => `zebra${randomUUID().replaceAll(/[\d-]/g, "x").slice(0, 20)}`;

/** On JetStream the executor and the learner have a connection and folds of their own, as processes would. */
async function deploy(log) {
  const admin = new pg.Client(postgres.url);
  await admin.connect();
  await admin.query(`create database ${log}`).finally(() => admin.end());
  const databaseUrl = postgres.url.replace(/postgres$/, log);
  const natsUrl = log === "jetstream" ? nats.url : undefined;
  const permissions = { lab: { approvalMode: "auto", tools: { get: { cacheTtlMs: 600_000 } } } };
  const config = { ...labConfig(lab), permissions, tenantServers: { allow: ["127.0.0.1"] } };
  const system = await startSystem({ lab, natsUrl, config, services: ["gateway", "analyzer", "optimizer"] });
  const bus = natsUrl && (await connectJetStream({ url: natsUrl }));
  const context = bus ? await testContext({ config, bus }) : system.context;
  const starters = {
    executor: () => startExecutor(context),
    learner: () => startLearner(context, { databaseUrl }),
  };
  const running = { executor: await starters.executor(), learner: await starters.learner() };
  return {
    ...system,
    databaseUrl,
    workerContext: context,
    async without(service, act) {
      await running[service].stop();
      await act().finally(async () => (running[service] = await starters[service]()));
    },
    async placesOf(text) {
      const inLog = natsUrl ? await inJetStream(natsUrl) : inLogFiles(context.dataDir);
      const found = [...inLog, ...(await inPostgres(databaseUrl))].filter(([, held]) => held.includes(text));
      return [...new Set(found.map(([place]) => place))];
    },
    async stop() {
      await Promise.all([running.executor.stop(), running.learner.stop()]);
      if (bus) await context.close().then(() => bus.close());
      await system.stop();
    },
  };
}

describe.each(["embedded", "jetstream"])("on the %s log", async (log) => {
  const system = await deploy(log);
  const { client: operator, placesOf } = system;
  afterAll(() => system.stop());

  const holdsTrace = async (text) =>
    (await inPostgres(system.databaseUrl)).some(([table, row]) => table === "traces" && row.includes(text));
  const isInTraces = (text) => expect.poll(() => holdsTrace(text), POLLING).toBe(true);
  const isNowhere = (text) => expect.poll(() => placesOf(text), POLLING).toEqual([]);
  const erase = (client, run, query) => client.request("DELETE", `/v1/runs/${run}`, { query });
  const deleteTenant = ({ id }, signal) => operator.request("DELETE", `/v1/tenants/${id}`, { signal });
  const submitKeyed = ({ client }, code) =>
    client.request("POST", "/v1/runs?wait=60000", { body: { code }, headers: { "idempotency-key": "k" } });

  test("an erased run is in no store or cache, and the others stay", async () => {
    const [secret, kept] = [newMarker(), newMarker()];
    const runWith = (word) =>
      system.run(`await mcp.lab.get({ key: "${word}" }); return "${word}".repeat(30_000);`, {
        intent: `look up ${word}`,
      });
    const [removed, other] = [await runWith(secret), await runWith(kept)];
    await operator.request("POST", "/v1/capabilities", { body: { run: removed.id, name: "look_up" } });
    for (const { id } of [other, removed])
      await operator.request("POST", "/v1/capabilities", { body: { run: id, name: "versioned" } });
    await isInTraces(secret);
    await operator.run(removed.id);

    const erasure = await erase(operator, removed.id);
    expect(erasure).toMatchObject({ run: removed.id, erasedBy: { id: "operator" } });
    await expect(operator.run(removed.id)).rejects.toThrow("was erased by operator");
    expect((await operator.runs()).runs.map(({ id }) => id)).toEqual([other.id]);
    await isNowhere(secret);
    await isInTraces(kept);
    expect(await erase(operator, removed.id)).toEqual(erasure);
    expect((await operator.request("GET", "/v1/tenants/default/changes")).changes).toEqual([
      { at: erasure.erasedAt, by: erasure.erasedBy, type: "run.erased", details: { run: removed.id } },
    ]);
    expect((await operator.request("GET", "/v1/capabilities")).capabilities).toMatchObject([
      { name: "versioned", version: 1, status: "disabled" },
    ]);
    lab.reset();
    await runWith(secret);
    expect(lab.calls).toHaveLength(1);
  });

  test("only an admin erases, and only its own tenant's runs that have ended", async () => {
    const [tenant, stranger] = [await newTenant(operator), await newTenant(operator)];
    const [waiting, ended] = [await tenant.run(ASKING), await tenant.run("return 1;")];
    await expect(erase(tenant.client, waiting.id)).rejects.toMatchObject({ code: "not_finished" });
    await expect(erase(tenant.client.withRole("approver"), ended.id)).rejects.toMatchObject({
      code: "forbidden",
    });
    await expect(erase(stranger.client, ended.id)).rejects.toMatchObject({ code: "not_found" });
    await expect(erase(tenant.client, ended.id.slice(0, 8), { expired: "true" })).rejects.toThrow("whole id");
    expect((await tenant.client.run(ended.id)).result).toBe(1);
  });

  test("an erasure finishes after the gateway dies and the learner is down, and the run never runs again", async () => {
    const [tenant, secret] = [await newTenant(operator), newMarker()];
    await system.without("learner", async () => {
      const { id } = await submitKeyed(tenant, `return "${secret}";`);
      const { submission } = (await new Journals(system.context.bus).load({ tenant: tenant.id, run: id }))
        .state;
      const { messenger } = system.context;
      const handOff = messenger.handOff.bind(messenger);
      // The executor shares this messenger, and may only now hand off the run's trace.
      const spy = vi.spyOn(messenger, "handOff").mockImplementation(async (...sent) => {
        const handed = await handOff(...sent);
        if (sent[0] !== handOffs.runErased) return handed;
        spy.mockRestore();
        throw new Error("Killed.");
      });
      await expect(erase(tenant.client, id)).rejects.toThrow("500");
      await untilRefused(() => tenant.client.run(id), "erased");
      await expect(submitKeyed(tenant, `return "${secret}";`)).rejects.toThrow("erased");
      // As if the submission were delivered once more.
      await handOff(handOffs.codeRefused, {
        tenant: tenant.id,
        submission,
        error: { name: "E", message: "" },
      });
      await until(async () => (await system.context.bus.queues.backlog("code.refused")) === 0);
    });
    await isNowhere(secret);
  });

  test("runs expire, waiting ones never, and what was learned from them goes too", async () => {
    const secret = newMarker();
    const setRetention = (retentionDays) => setQuotas(operator, "default", { retentionDays });
    const { workerContext: context } = system;
    const code = "await mcp.lab.set({ key: 'a', value: (await mcp.lab.echo({ text: 'hello' })).text });";
    const [old, waiting] = [await system.run(code, { intent: `copy ${secret}` }), await system.run(ASKING)];
    const bystander = await newTenant(operator);
    const spared = await bystander.run("return 1;");
    await isInTraces(secret);
    await setRetention(7);
    await sweepAfter(context, 6);
    expect((await operator.runs()).runs.map(({ id }) => id)).toContain(old.id);
    await sweepAfter(context, 8);
    await setRetention("default");
    expect((await operator.runs()).runs.map(({ id }) => id)).toEqual([waiting.id]);
    expect(await system.context.bus.streams.read({ topic: "run.index", tenant: "default" })).toHaveLength(1);
    await expect(operator.run(old.id)).rejects.toMatchObject({ code: "not_found" });
    expect((await bystander.client.run(spared.id)).result).toBe(1);
    await isNowhere(secret);
    const answer = { action: "answer", value: "yes" };
    expect((await operator.decide(waiting.id, waiting.pending[0].id, answer, WAIT)).result).toBe("yes");
  });

  test("a deleted tenant leaves nothing, even with runs under way", async () => {
    const [secret, kept] = [newMarker(), newMarker()];
    const [tenant, bystander] = [await newTenant(operator), await newTenant(operator)];
    await bystander.run("return 1;", { intent: kept });
    await tenant.run(`return "${secret}".repeat(30_000);`, { intent: secret });
    await tenant.run(ASKING, { intent: secret });
    await isInTraces(secret);
    await tenant.client.request("PUT", "/v1/servers/own", {
      body: { url: lab.url, headers: { "x-key": secret } },
    });
    await tenant.client.request("PUT", "/v1/policy/servers/own", { body: { approvalMode: "auto" } });
    lab.reset();
    await tenant.client.submit({ code: `for (;;) await mcp.own.echo({ text: "${secret}", delayMs: 20 });` });
    await until(() => lab.calls.length > 2);

    expect(await deleteTenant(tenant)).toEqual({ id: tenant.id, status: "deleted" });
    const callsAtTheEnd = lab.calls.length;
    await expect(tenant.client.runs()).rejects.toMatchObject({ code: "unauthenticated" });
    expect((await operator.request("GET", "/v1/tenants")).tenants).not.toContainEqual({ id: tenant.id });
    await isNowhere(secret);
    const isNotTheRecord = (place) => !/^(log\.sqlite|control\.deletions)/.test(place);
    await expect.poll(async () => (await placesOf(tenant.id)).filter(isNotTheRecord), POLLING).toEqual([]);
    await isInTraces(kept);
    expect(lab.calls).toHaveLength(callsAtTheEnd);
    await expect(deleteTenant({ id: "default" })).rejects.toMatchObject({ code: "invalid_request" });
    await expect(deleteTenant({ id: "nobody" })).rejects.toMatchObject({ code: "not_found" });
  });

  test("a deletion waits for an executor and not for the learner, and the tenant is made again empty", async () => {
    const [tenant, secret] = [await newTenant(operator), newMarker()];
    const earlier = await submitKeyed(tenant, `return "${secret}";`);
    await tenant.client.request("POST", "/v1/traces", {
      body: { traces: [{ intent: secret, success: true, calls: [{ tool: "a:b" }] }] },
    });
    await tenant.client.request("PUT", "/v1/defaults", { body: { tools: ["a:*"] } });
    await tenant.client.run(earlier.id);
    await isInTraces(secret);

    let again;
    await system.without("learner", async () => {
      await system.without("executor", async () => {
        const leaving = new AbortController();
        deleteTenant(tenant, leaving.signal).catch(() => {});
        await untilRefused(() => tenant.client.runs(), "unauthenticated");
        leaving.abort();
        await expect(newTenant(operator, tenant.id)).rejects.toThrow("still being deleted");
      });
      expect((await deleteTenant(tenant)).status).toBe("deleted");
      again = await newTenant(operator, tenant.id);
    });

    expect((await again.client.request("GET", "/v1/graph")).nodes).toEqual([]);
    await expect(tenant.client.runs()).rejects.toMatchObject({ code: "unauthenticated" });
    await expect(again.client.run(earlier.id)).rejects.toMatchObject({ code: "not_found" });
    expect(await again.client.request("GET", "/v1/defaults")).toEqual({ version: expect.any(String) });
    expect(await submitKeyed(again, "return 2;")).toMatchObject({ id: earlier.id, result: 2 });
    await isNowhere(secret);
  });
});
