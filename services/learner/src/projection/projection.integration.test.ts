import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { handOffs, predictionQueries } from "@reprise/contracts";
import { startPostgres, until } from "@reprise/testing";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { imported, OFFICE, tool, traceOf } from "../fixtures/samples.ts";
import { clientOf, startTestLearner } from "../fixtures/test-learner.ts";
import { History } from "./history.ts";

const usesOf = async (client, id) => (await client.ask("graph")).nodes.find((node) => node.id === id)?.uses;

let postgres;
const learners = {};

async function query(text, url = postgres.url) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text).finally(() => client.end());
}

beforeAll(async () => {
  postgres = await startPostgres();
  learners.PGlite = await startTestLearner();
  learners.PostgreSQL = await startTestLearner({ databaseUrl: postgres.url });
});

afterAll(async () => {
  for (const learner of Object.values(learners)) await learner.close();
  await postgres.stop();
});

// First, while the folder is not there yet: each start of PGlite takes seconds.
test("PGlite does not hold up a stop while its folder is being made, and the next start mends it", async () => {
  const learner = learners.PGlite;
  const client = await learner.tenant();
  await client.emit({ calls: ["hr:users"] });
  const interrupted = client.ask("graph").catch((error) => error);
  await until(() => readdirSync(learner.context.dataDir).includes("postgres"));
  await learner.restart();
  expect(await interrupted).toBeInstanceOf(Error);
  expect(await usesOf(client, "hr:users")).toBe(1);
});

describe.each(["PGlite", "PostgreSQL"])("on %s", (engine) => {
  test("a duplicate trace is counted once", async () => {
    const client = await learners[engine].tenant();
    const trace = await client.emit({ calls: ["hr:users"] });
    // As if it came again after the log's duplicate window: in one batch, and in a later one.
    const history = new History(learners[engine].context);
    await history.append(client.tenant, { type: "run.traced", trace });
    expect(await usesOf(client, "hr:users")).toBe(1);
    await history.append(client.tenant, { type: "run.traced", trace });
    expect(await usesOf(client, "hr:users")).toBe(1);
  });

  test("an import that is sent again adds nothing, while repeats within one count", async () => {
    const client = await learners[engine].tenant();
    const traces = [imported("a", "hr:users"), imported("a", "hr:users")];
    await client.ask("importTraces", { traces });
    await client.ask("importTraces", { traces });
    expect(await usesOf(client, "hr:users")).toBe(2);
  });

  test("NUL, lone surrogates, quotes and JavaScript's own names survive", async () => {
    const odd = ["x:nul\0", "x:half\ud800", "x:half\ud801", `x:'; drop table traces; --\\"`, "__proto__"];
    const client = await learners[engine].tenant([tool(odd[0], "Odd")]);
    await client.ask("importTraces", { traces: [imported("zebra \0 \udc00", ...odd)] });
    expect((await client.ask("graph")).nodes.map(({ id }) => id).sort()).toEqual(odd.toSorted());
    expect((await client.ask("path", { from: odd[0], to: "__proto__" })).path).toEqual(odd);
    expect((await client.discover("zebra\0")).tools.map(({ id }) => id)).toEqual([odd[0]]);
  });

  test("tenants learn nothing from each other", async () => {
    const [ours, theirs] = [await learners[engine].tenant(), await learners[engine].tenant()];
    await ours.ask("importTraces", { traces: [imported("quarterly zebra", "hr:users")] });
    expect((await ours.discover("zebra")).tools).toHaveLength(1);
    expect((await theirs.discover("zebra")).tools).toEqual([]);
    expect((await theirs.ask("graph")).nodes).toEqual([]);
  });

  test("a rebuild gives the same graph and capabilities", async () => {
    const client = await learners[engine].tenant();
    for (const id of [1, 2, 3]) {
      const code = `await mcp.mail.send({ to: (await mcp.hr["get-user"]({ id: ${id} })).email })`;
      const edges = [{ from: "n0", to: "n1", kind: "data" }];
      await client.emit({ intent: `mail employee ${id}`, code, calls: ["hr:get-user", "mail:send"], edges });
    }
    await client.emit({ status: "failed", calls: [{ tool: "files:read", status: "failed" }] });
    await client.ask("importTraces", { traces: [imported("tidy", "files:read", "files:delete")] });
    await client.ask("setEdge", { from: "hr:users", to: "hr:get-user", present: true });
    await client.train();
    const snapshot = async () => {
      const { capabilities } = await client.ask("capabilities");
      const timeless = capabilities.map((each) => ({
        ...each,
        statistics: { ...each.statistics, confidence: 1 },
      }));
      return {
        graph: await client.ask("graph"),
        capabilities: timeless,
        found: await client.discover("mail"),
      };
    };
    const before = await snapshot();
    expect([before.graph.edges.length, before.capabilities.length]).toEqual([4, 1]);

    const report = await client.ask("rebuild", { everyTenant: false });
    await client.train();
    expect(report.tenants).toEqual([{ id: client.tenant, traces: 5 }]);
    expect(await snapshot()).toEqual(before);
  });
});

describe("PGlite's folder", () => {
  test("is made again from the log when it is damaged", async () => {
    const client = await learners.PGlite.tenant();
    await client.emit({ calls: ["hr:users"] });
    expect(await usesOf(client, "hr:users")).toBe(1);
    await learners.PGlite.restart(() => {
      const data = join(learners.PGlite.context.dataDir, "postgres", "data");
      writeFileSync(join(data, "global", "pg_control"), "torn");
      for (const file of readdirSync(join(data, "pg_wal")))
        rmSync(join(data, "pg_wal", file), { recursive: true });
    });
    expect(await usesOf(client, "hr:users")).toBe(1);
  });

  test("forgets one run, and is kept at the next stop", async () => {
    const { context } = learners.PGlite;
    const client = await learners.PGlite.tenant();
    const { run } = await client.emit({ calls: ["hr:users"] });
    await client.emit({ calls: ["hr:users"] });
    expect(await usesOf(client, "hr:users")).toBe(2);
    await context.messenger.handOff(handOffs.traceErased, { tenant: client.tenant, run });
    await until(async () => (await context.bus.queues.backlog(handOffs.traceErased.topic)) === 0);
    expect(await usesOf(client, "hr:users")).toBe(1);
    await learners.PGlite.restart(() => expect(readdirSync(context.dataDir)).toContain("postgres"));
    expect(await usesOf(client, "hr:users")).toBe(1);
  });
});

describe("PostgreSQL", () => {
  test("can be killed: traces wait on the log and discovery goes on", async () => {
    await (await learners.PostgreSQL.tenant()).caughtUp();
    const client = await learners.PostgreSQL.tenant();
    await postgres.kill();
    await client.emit({ calls: ["hr:users"] });
    const found = await client.ask("discover", { intent: "weather forecast", limit: 5 });
    expect([found.tools[0].id, found.notice]).toEqual(["sky:forecast", expect.stringContaining("database")]);
    const request = { tenant: client.tenant, calls: [] };
    const predicted = learners.PostgreSQL.context.messenger.ask(predictionQueries.predict, request);
    expect(await predicted.catch((error) => error)).toEqual({ predictions: [] });
    await postgres.restart();
    await until(
      async () => (await query(`select 1 from traces where tenant = '${client.tenant}'`)).rowCount === 1,
    );
  });

  test("gets a dropped table back from the log", async () => {
    const client = await learners.PostgreSQL.tenant();
    await client.emit({ calls: ["hr:users"] });
    expect(await usesOf(client, "hr:users")).toBe(1);
    await query("drop table graph_nodes");
    await client.ask("rebuild", { everyTenant: true });
    const { rows } = await query(`select id, uses from graph_nodes where tenant = '${client.tenant}'`);
    expect(rows).toEqual([{ id: "hr:users", uses: 1 }]);
  });

  test("serves replicas that start together, under a role that sees one tenant at a time", async () => {
    await query("create role learner login");
    await query("create database shared owner learner");
    await query("create extension vector", postgres.url.replace(/postgres$/, "shared"));
    const databaseUrl = `postgres://learner@127.0.0.1:${postgres.port}/shared`;
    const first = await startTestLearner({ databaseUrl });
    const replicas = [first, await startTestLearner({ databaseUrl, bus: first.context.bus })];
    const client = clientOf(first.context, "acme");
    await client.list(OFFICE);
    const history = new History(first.context);
    for (let i = 0; i < 60; i++) {
      await history.append("acme", { type: "run.traced", trace: traceOf({ calls: ["hr:users"] }) });
    }
    const counts = await Promise.all(Array.from({ length: 8 }, () => usesOf(client, "hr:users")));
    expect(counts).toEqual(Array(8).fill(60));

    const seenAs = async (tenant) =>
      (await query(`set reprise.tenant = '${tenant}'; select id from traces`, databaseUrl))[1].rowCount;
    expect([await seenAs("acme"), await seenAs("globex"), await seenAs("")]).toEqual([60, 0, 0]);
    for (const replica of replicas.reverse()) await replica.close();
  });
});
