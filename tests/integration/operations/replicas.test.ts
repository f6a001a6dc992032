// Two replicas of every service, which share only NATS and PostgreSQL.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { handOffs } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { Monitor, SERVICE_NAMES } from "@reprise/server";
import { aSubmission, Lab, scrape, startNats, startPostgres, until } from "@reprise/testing";
import { afterAll, describe, expect, test } from "vitest";
import { shared, sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY, WAIT } from "../../support/system.ts";

const APPROVE = { action: "approve" } as const;
const gatedWrite = (value) => `await mcp.gated.set({ key: "k", value: "${value}" }); return "${value}";`;

const [nats, postgres, lab] = (
  await Promise.all([startNats({ isCurrent: true }), startPostgres(), new Lab().listen()])
).map(shared);
const replicas = await Promise.all([startReplica(), startReplica()]);
const [first, second] = replicas.map(({ client }) => client);

async function startReplica() {
  const monitor = await Monitor.open("127.0.0.1", 0);
  afterAll(() => monitor.close());
  const servers = { natsUrl: nats.url, databaseUrl: postgres.url };
  return { ...(await sharedSystem({ services: SERVICE_NAMES, lab, monitor, ...servers })), monitor };
}

async function readiness({ monitor }) {
  const response = await fetch(`${monitor.url}/readyz`);
  return { code: response.status, ...(await response.json()).checks };
}

const allReport = (expected) =>
  expect
    .poll(() => Promise.all(replicas.map(readiness)), { timeout: 60_000 })
    .toMatchObject([expected, expected]);

const writesOf = (value) => lab.writes.filter(({ args }) => args.value === value).length;

test("replicas that start together on an empty log and database all become ready", async () => {
  await allReport({ code: 200, log: true, executor: true, learner: true });
});

test("a run is planned although a late request with its key and another body was planned first", async () => {
  const { bus, messenger } = replicas[0].context;
  const [late, own] = ["late", "own"].map((name) =>
    aSubmission({
      run: "shared-key",
      at: Date.now(),
      source: { kind: "code", code: `return "${name}";` },
      requestDigest: name,
    }),
  );
  await new Journals(bus).open(own);
  await messenger.handOff(handOffs.codeSubmitted, { tenant: "default", submission: late });
  for (const { topic } of [handOffs.codeSubmitted, handOffs.dagBuilt, handOffs.dagOptimized])
    await until(async () => (await bus.queues.backlog(topic)) === 0);
  await messenger.handOff(handOffs.codeSubmitted, { tenant: "default", submission: own });
  expect(await first.run(own.run, WAIT)).toMatchObject({ status: "completed", result: "own" });
});

describe("any gateway", () => {
  test("reads, streams and decides a run that the other took", async () => {
    const { id, pending } = await first.submit({ code: gatedWrite("streamed") }, WAIT);
    const seen = [];
    for await (const event of first.follow(id)) if (seen.push(event) === 3) break;
    const rest = Array.fromAsync(second.follow(id, { after: seen.at(-1).index }));
    const answers = await Promise.all(
      [first, second].map((it) => it.decide(id, pending[0].id, APPROVE, WAIT)),
    );

    expect(answers.map(({ result }) => result)).toEqual(["streamed", "streamed"]);
    expect([...seen, ...(await rest)]).toEqual((await second.events(id)).events);
    expect(writesOf("streamed")).toBe(1);
  });

  test("makes one run of a request that both are sent", async () => {
    const request = { code: `await mcp.lab.set({ key: "k", value: "once" });` };
    const runs = await Promise.all(
      [first, second].map((it) => it.submit(request, { ...WAIT, idempotencyKey: "k" })),
    );
    expect(runs[0]).toEqual({ ...runs[1], status: "completed" });
    expect(writesOf("once")).toBe(1);
  });

  test.each(["2025-11-25", "2026-07-28"])(
    "goes on with an MCP client of %s from one request to the next",
    async (revision) => {
      const isModern = revision === "2026-07-28";
      const agent = new Client(
        { name: "agent", version: "1" },
        isModern
          ? { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: revision } } }
          : {},
      );
      if (isModern)
        agent.setRequestHandler("elicitation/create", () => ({
          action: "accept",
          content: { decision: "approve" },
        }));
      let requests = 0;
      await agent.connect(
        new StreamableHTTPClientTransport(new URL(`${first.url}/mcp`), {
          requestInit: { headers: { authorization: `Bearer ${OPERATOR_KEY}` } },
          fetch: (_url, init) => fetch(`${replicas[requests++ % 2].client.url}/mcp`, init),
        }),
      );
      const call = async (name, input) =>
        (await agent.callTool({ name, arguments: input })).structuredContent;
      const run = await call("execute", { code: gatedWrite(revision) });
      if (!isModern) await first.decide(run.id, run.pending[0].id, APPROVE, WAIT);
      expect(await call("control", { action: "wait", run: run.id })).toMatchObject({ result: revision });
      expect(writesOf(revision)).toBe(1);
      await agent.close();
    },
  );
});

test("both replicas of each service take a share of the work, and the learners agree on what it taught", async () => {
  const code = "const user = await mcp.lab['get-user']({ id: 1, delayMs: 20 }); return user.name;";
  const hasWorked = async ({ monitor }) => {
    const { sum } = await scrape(monitor.url);
    const topics = ["code.submitted", "dag.built", "dag.optimized", "layer.ready", "trace.emitted"];
    return topics.every((topic) => sum("reprise_handoff_duration_seconds_count", { topic }));
  };
  let runs = 0;
  await until(async () => {
    // A replica compiles what its own gateway is sent, as long as it has room.
    const batch = Array.from({ length: 6 }, (_, index) =>
      [first, second][index % 2].submit({ code, intent: "name of the first employee" }, WAIT),
    );
    runs += (await Promise.all(batch)).length;
    return (await Promise.all(replicas.map(hasWorked))).every(Boolean);
  });

  const uses = async () =>
    (await first.request("GET", "/v1/graph")).nodes.find(({ id }) => id === "lab:get-user")?.uses;
  const promoted = async () => {
    const { capabilities } = await first.request("GET", "/v1/capabilities");
    return capabilities.filter(({ intent }) => intent.includes("first employee")).length;
  };
  await until(async () => (await uses()) === runs && promoted());
  // NATS gives a query to either learner, so they are asked until each has answered.
  const answered = async () => {
    const scrapes = await Promise.all(replicas.map(({ monitor }) => scrape(monitor.url)));
    return scrapes.map(
      ({ sum }) => sum("reprise_query_duration_seconds_count", { query: "learner.graph" }) ?? 0,
    );
  };
  const before = await answered();
  await until(async () => {
    expect([await uses(), await promoted()]).toEqual([runs, 1]);
    return (await answered()).every((count, index) => count > before[index]);
  });
});

test("without PostgreSQL the learners' check fails and runs go on, and with it back nothing is missed", async () => {
  await postgres.kill();
  await allReport({ code: 200, log: true, learner: false });
  expect((await fetch(`${first.url}/readyz`)).status).toBe(200);
  expect((await second.submit({ code: "return mcp.lab.say({ text: 'up' });" }, WAIT)).result).toBe("up");

  await postgres.restart();
  await allReport({ learner: true });
  await until(
    async () => (await first.request("GET", "/v1/graph")).nodes.find(({ id }) => id === "lab:say")?.uses,
  );
});

test("without NATS a replica is alive, not ready, and gives no backlog, until NATS is back", async () => {
  const { id, pending } = await first.submit({ code: gatedWrite("outage") }, WAIT);
  await nats.kill();
  await allReport({ code: 503, log: false });
  const { monitor } = replicas[0];
  const urls = [
    `${monitor.url}/healthz`,
    `${monitor.url}/backlog`,
    `${first.url}/healthz`,
    `${first.url}/readyz`,
  ];
  expect(await Promise.all(urls.map(async (url) => (await fetch(url)).status))).toEqual([200, 503, 200, 503]);
  const { sum } = await scrape(monitor.url);
  expect([sum("reprise_ready", { check: "log" }), sum("reprise_handoffs_pending")]).toEqual([0, undefined]);

  await nats.restart();
  await allReport({ code: 200, log: true });
  expect((await second.decide(id, pending[0].id, APPROVE, WAIT)).result).toBe("outage");
});

test("runs that wait for a person, a timer or a write outlive a rolling restart", async () => {
  const asking = await first.submit({ code: gatedWrite("asked") }, WAIT);
  const sleeping = await first.submit({
    code: `await new Promise((wake) => setTimeout(wake, 3100)); await mcp.lab.set({ key: "k", value: "slept" });`,
  });
  const writing = await first.submit({
    code: `for (let n = 0; n < 10; n++) await mcp.lab.append({ key: "rolling", value: "w" + n, delayMs: 100 });`,
  });
  await until(() => writesOf("w0"));
  for (const replica of replicas) await replica.restart();

  await second.decide(asking.id, asking.pending[0].id, APPROVE);
  const ended = await Promise.all(
    [asking, sleeping, writing].map(({ id }) => second.run(id, { ...WAIT, until: "ended" })),
  );
  expect(ended.map(({ status }) => status)).toEqual(["completed", "completed", "completed"]);
  const values = ["asked", "slept", ...Array.from({ length: 10 }, (_, n) => `w${n}`)];
  expect(values.map(writesOf)).toEqual(values.map(() => 1));
});
