// What expiry and erasure leave of a run, judged by canaries, and the ledger that accounts for both.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { wholeEmbeddedLog, wholeJetStreamLog } from "@reprise/bus";
import { readExportLines } from "@reprise/client";
import { handOffs } from "@reprise/contracts";
import { verifyCompleteness } from "@reprise/journal";
import { startNats, startPostgres } from "@reprise/testing";
import { createInterface } from "node:readline";
import { startLearner } from "@reprise/services/learner";
import { afterAll, describe, expect, test } from "vitest";
import { sweepAfter } from "../../support/retention.ts";
import { shared, sharedLab } from "../../support/shared.ts";
import { startSystem, WAIT } from "../../support/system.ts";
import { newTenant, setQuotas } from "../../support/tenants.ts";
import { inFolder, inJetStream, inPostgres } from "./stores.ts";

const POLLING = { timeout: 120_000, interval: 1000 };
const lab = await sharedLab();
const [nats, postgres] = (await Promise.all([startNats(), startPostgres()])).map(shared);

const newCanary = () => `canary${randomUUID().replaceAll(/[\d-]/g, "x").slice(0, 12)}`;
const erase = ({ client }, run) => client.request("DELETE", `/v1/runs/${run}`);
const verify = ({ client }, query) => client.request("GET", "/v1/completeness", { query });

describe.each([
  ["the embedded log and PGlite", undefined, undefined],
  ["JetStream and PostgreSQL", nats.url, postgres.url],
])("on %s", { timeout: 300_000 }, async (_stores, natsUrl, databaseUrl) => {
  const config = { tenantServers: { allow: ["127.0.0.1"] } };
  const system = await startSystem({
    lab,
    natsUrl,
    config,
    services: ["gateway", "analyzer", "optimizer", "executor"],
  });
  const { client: operator, context } = system;
  const { streams } = context.bus;
  const learner = await startLearner(context, { databaseUrl });
  afterAll(() => learner.stop().then(() => system.stop()));
  const wholeLog = natsUrl
    ? wholeJetStreamLog({ url: natsUrl })
    : wholeEmbeddedLog(join(context.dataDir, "log.sqlite"));

  async function placesOf(text) {
    const stored = natsUrl
      ? [...(await inJetStream(natsUrl)), ...(await inPostgres(databaseUrl))]
      : inFolder(context.dataDir);
    return [...new Set(stored.filter(([, held]) => held.includes(text)).map(([place]) => place))];
  }

  /** A run with a canary in each place that can hold users' data, and one copy of each kind. */
  async function plant(tenant, canary) {
    const { client } = tenant;
    const send = (method, path, body) => client.request(method, path, { body });
    await send("PUT", "/v1/servers/own", { url: lab.url });
    await send("PUT", "/v1/policy/servers/own", { approvalMode: "auto" });
    const code = `const ${canary}Name = "${canary}Code";
      await mcp.own.set({ key: "k", value: { ${canary}Key: args.given } });
      const read = await mcp.own.get({ key: "k" });
      console.log("${canary}Log");
      const answer = await ask.agent("${canary}Question");
      if (answer === "fail") throw new Error("${canary}Error");
      return [read, answer, ${canary}Name.repeat(30_000)];`;
    const asked = await tenant.run(code, { args: { given: `${canary}Args` }, intent: `keep ${canary}` });
    const decision = asked.pending[0].id;
    const answer = (value) => ({ decision, action: "answer", value });
    const run = await client.decide(asked.id, decision, { action: "answer", value: `${canary}Answer` }, WAIT);
    const fork = await client.fork(run.id, answer("other"), WAIT);
    const forkOfFork = await client.fork(fork.id, answer("fail"), WAIT);
    const mended = await tenant.run("return 1;", { continues: forkOfFork.id });
    const reader = await tenant.run(`return await mcp.std.run_result({ run: "${run.id}" });`);
    const ended = [run, fork, forkOfFork, mended, reader];
    expect(ended.map(({ status }) => status).join()).toBe("completed,completed,failed,completed,completed");

    const promoted = [];
    for (const id of [1, 2, 3]) {
      const echo = `return await mcp.own.echo({ text: "${canary}${id}" });`;
      promoted.push((await tenant.run(echo, { intent: `say ${canary} aloud` })).id);
    }
    const names = async () => (await send("GET", "/v1/capabilities")).capabilities.map(({ name }) => name);
    await expect.poll(names, POLLING).toEqual([expect.stringContaining(canary)]);
    const calls = [{ tool: "own:echo", args: { text: canary } }];
    await send("POST", "/v1/traces", { traces: [{ id: "t", intent: canary, success: true, calls }] });
    return { run: run.id, copies: ended.slice(1).map(({ id }) => id), promoted };
  }

  /** Which routes show the text, and whether a new backup or a store holds it. */
  async function findsOf({ client, key }, { run, copies, promoted }, text) {
    const ofRun = (id) => ["", "/events", "/export"].map((rest) => `/v1/runs/${id}${rest}`);
    const lists = ["runs", "export", "capabilities", "graph", "decisions"].map((name) => `/v1/${name}`);
    const found = [];
    for (const path of [...lists, ...[run, ...copies, ...promoted].flatMap(ofRun)]) {
      const headers = { authorization: `Bearer ${key}`, accept: "application/json" };
      if ((await (await fetch(client.url + path, { headers })).text()).includes(text)) found.push(path);
    }
    for await (const { payload } of wholeLog.read([])) {
      if (payload?.includes(text)) return [...found, "backup", ...(await placesOf(text))];
    }
    return [...found, ...(await placesOf(text))];
  }

  async function plantAndFind() {
    const [tenant, canary] = [await newTenant(operator), newCanary()];
    const planted = await plant(tenant, canary);
    const finds = (place = "") => findsOf(tenant, planted, canary + place);
    const inDatabase = natsUrl ? "traces" : expect.stringMatching(/^postgres/);
    await expect
      .poll(() => finds("Key"), POLLING)
      .toEqual(expect.arrayContaining(["/v1/export", "backup", inDatabase]));
    const ofCopies = planted.copies.map((id) => `/v1/runs/${id}/export`);
    expect(await finds()).toEqual(expect.arrayContaining(["/v1/runs", "/v1/capabilities", ...ofCopies]));
    return { tenant, finds, ...planted };
  }

  test("an erasure leaves no canary, and the rest of what was learned", async () => {
    const { tenant, finds, run, copies, promoted } = await plantAndFind();
    const send = (method, path, body) => tenant.client.request(method, path, { body });
    const save = () =>
      tenant.client.request("POST", "/v1/capabilities", {
        body: { run },
        headers: { "idempotency-key": "k" },
      });
    await save();
    const kept = await tenant.run('return await mcp.own.echo({ text: "kept" }).then((it) => [it]);');
    const traces = ["t2", "t3"].map((id) => ({ id, success: true, calls: [{ tool: "own:users" }] }));
    await send("POST", "/v1/traces", { traces });

    const announced = (await send("GET", `/v1/runs/${run}/copies`)).copies.map((copy) => copy.run);
    expect(announced.toSorted()).toEqual(copies.toSorted());
    expect((await erase(tenant, run)).copies).toEqual(announced);
    for (const id of promoted) await erase(tenant, id);
    expect(await send("POST", "/v1/traces/erase", { ids: ["t", "t2"] })).toEqual({ erased: 2 });
    await expect.poll(() => finds(), POLLING).toEqual([]);
    await expect(save()).rejects.toThrow("has since been removed");

    const uses = async () =>
      (await send("GET", "/v1/graph")).nodes.filter((it) => it.uses > 0).map((it) => [it.id, it.uses]);
    const undone = await uses();
    expect(undone).toEqual(
      expect.arrayContaining([
        ["own:echo", 1],
        ["own:users", 1],
      ]),
    );
    await send("POST", "/v1/rebuild");
    expect(await uses()).toEqual(undone);
    expect((await tenant.client.runs()).runs.map(({ id }) => id)).toEqual([kept.id]);
    expect(await verify(tenant)).toMatchObject({ isComplete: true, present: 1, erased: { length: 8 } });
  });

  test("expiry leaves no canary and no stored bytes, but a capability that was saved", async () => {
    const { tenant, finds } = await plantAndFind();
    const { id } = await tenant.run("return 1 + 1;");
    await tenant.client.request("POST", "/v1/capabilities", { body: { run: id, name: "saved" } });
    await expect.poll(() => context.bus.queues.backlog(handOffs.traceEmitted.topic), POLLING).toBe(0);
    expect(await verify(tenant)).toMatchObject({ isComplete: true, present: 9 });
    await setQuotas(operator, tenant.id, { retentionDays: 1 });
    await sweepAfter(context, 2);
    await expect.poll(() => finds(), POLLING).toEqual([]);
    expect(await context.bus.storage.bytes(tenant.id)).toEqual({
      journals: 0,
      history: expect.toSatisfy((it) => it < 1000),
    });
    expect(await verify(tenant)).toMatchObject({ isComplete: true, present: 0, expired: 9 });
    expect((await tenant.run("return await capabilities.saved();")).result).toBe(2);
  });

  test("a copy that has not ended stops an erasure, and outlives its original's expiry", async () => {
    const tenant = await newTenant(operator);
    const failed = await tenant.run("null.length;");
    const waiting = await tenant.run('return await ask.agent("Go on?");', { continues: failed.id });
    await expect(erase(tenant, failed.id)).rejects.toThrow(waiting.id);
    expect((await tenant.client.run(failed.id)).status).toBe("failed");
    await setQuotas(operator, tenant.id, { retentionDays: 1 });
    await sweepAfter(context, 2);
    const answer = { action: "answer", value: "yes" };
    expect((await tenant.client.decide(waiting.id, waiting.pending[0].id, answer, WAIT)).result).toBe("yes");
  });

  test("a copy that the gateway did not see is erased when it has ended", async () => {
    const tenant = await newTenant(operator);
    const { id } = await tenant.run("return 1;");
    const late = await tenant.run(`await mcp.std.run_result({ run: "${id}" }); await ask.agent("Go on?");`);
    const by = { tenant: tenant.id, id: "admin", role: "admin" };
    await context.messenger.handOff(handOffs.runErased, { tenant: tenant.id, run: id, by });
    const statusOf = (run) =>
      tenant.client.run(run).then(
        ({ status }) => status,
        ({ code }) => code,
      );
    await expect.poll(() => statusOf(id), POLLING).toBe("not_found");
    expect(await statusOf(late.id)).toBe("waiting");
    await tenant.client.decide(late.id, late.pending[0].id, { action: "answer", value: "" }).catch(() => {});
    await expect.poll(() => statusOf(late.id), POLLING).toBe("not_found");
  });

  test("a run removed behind Reprise's back is noticed, also offline, and so is a ledger cut back", async () => {
    const tenant = await newTenant(operator);
    const first = await tenant.run("return 1;");
    await verify(tenant);
    const second = await tenant.run("return 2;");
    const { head, ...before } = await verify(tenant);
    expect(before).toMatchObject({ isComplete: true, present: 2, unlisted: 0 });
    const offline = async (expected) =>
      verifyCompleteness(readExportLines(createInterface(await tenant.client.exportRuns({}))), expected);
    expect((await offline({ head, signer: before.signedBy })).isComplete).toBe(true);
    expect((await offline({ signer: "another" })).isComplete).toBe(false);

    await streams.purge({ topic: "run.journal", tenant: tenant.id, key: second.id });
    await streams.remove(
      { topic: "run.index", tenant: tenant.id },
      { where: (text) => text.includes(second.id) },
    );
    for (const report of [await verify(tenant), await offline()])
      expect(report).toMatchObject({ isComplete: false, missing: [second.id], faults: [] });
    expect((await verify(tenant, { to: String(first.createdAt + 1) })).isComplete).toBe(true);

    await streams.remove(
      { topic: "control.ledger", tenant: tenant.id },
      { where: (text) => text.includes(second.id) },
    );
    expect((await verify(tenant, { head })).faults).toContainEqual(expect.stringContaining("cut back"));
  });
});
