// The hosted layout: each service in a process of its own, on real NATS and PostgreSQL, with real MCP servers.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { GatewayClient } from "@reprise/client";
import type { ServiceName } from "@reprise/server";
import {
  Collector,
  Lab,
  makeCertificate,
  startNats,
  startPostgres,
  tempFolder,
  type TestServer,
  until,
} from "@reprise/testing";
import { connect, type NatsConnection } from "nats";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DEPLOY, newSecrets } from "../../../deploy/check/manifests.ts";
import { CLIENTS, connect as connectAgent } from "../../support/mcp-clients.ts";
import { officialServer, Project, type ServerHandle } from "../../support/product.ts";
import { OPERATOR_KEY, untilReady, WAIT } from "../../support/system.ts";

const SERVICES = ["gateway", "analyzer", "optimizer", "executor", "learner"] as const;
const POLL = { timeout: 60_000 };

const SUBJECTS = [
  "code.submitted",
  "dag.built",
  "dag.optimized",
  "layer.ready",
  "hil.decision",
  "trace.emitted",
];

const PROGRAM = `
  const file = await mcp.filesystem.read_text_file({ path: "team.txt" });
  const names = file.content.trim().split("\\n");
  await mcp.memory.create_entities({
    entities: names.map((name) => ({ name, entityType: "person", observations: [] })),
  });
  const graph = await mcp.memory.read_graph();
  await mcp.filesystem.write_file({ path: "count.txt", content: String(graph.entities.length) });
  return graph.entities.map((entity) => entity.name);`;

const secrets = newSecrets();
const held = new AsyncDisposableStack();
let postgres: TestServer;
let project: Project;
let lab: Lab;
let collector: Collector;
let observer: NatsConnection;
let connectAs: (user: string, password: string) => Promise<NatsConnection>;
let natsPort: number;
let served: Record<ServiceName, ServerHandle>;

async function probe(service: ServiceName, path = "/readyz") {
  const response = await fetch(served[service].monitorUrl + path);
  return [response.status, (await response.json()).status];
}

const passwordOf = (service: ServiceName) => secrets[`NATS_${service.toUpperCase()}_PASSWORD`];

/** Only what deploy/ gives the service. */
function secretsOf(service: ServiceName): NodeJS.ProcessEnv {
  const { REPRISE_SECRET_KEY, REPRISE_GATEWAY_KEYS } = secrets;
  return {
    REPRISE_NATS_URL: `tls://${service}:${passwordOf(service)}@127.0.0.1:${natsPort}`,
    ...{ executor: { REPRISE_SECRET_KEY }, gateway: { REPRISE_GATEWAY_KEYS } }[service],
  };
}

/** A server with the shipped users, which also wants a client's certificate. Gives the variables for that. */
async function startGuardedNats(): Promise<NodeJS.ProcessEnv> {
  const { certFile, keyFile } = makeCertificate(held.adopt(tempFolder(), (it) => it.remove()).path);
  const users = readFileSync(join(DEPLOY, "k8s/base/stores/nats-users.conf"), "utf8");
  const config = `
    ${users.replaceAll(/\$(NATS_\w+)/g, (_, name) => secrets[name])}
    tls { cert_file: "${certFile}", key_file: "${keyFile}", ca_file: "${certFile}", verify: true, timeout: 30 }`;
  natsPort = held.use(await startNats({ config, isCurrent: true })).port;
  const tls = { caFile: certFile, certFile, keyFile, checkServerIdentity: () => undefined };
  connectAs = async (user, pass) =>
    held.adopt(
      await connect({ servers: `127.0.0.1:${natsPort}`, user, pass, tls, inboxPrefix: `_INBOX.${user}` }),
      (it) => it.close(),
    );
  observer = await connectAs("reprise", secrets.NATS_PASSWORD);
  return {
    REPRISE_NATS_CA: certFile,
    REPRISE_NATS_CERT: certFile,
    REPRISE_NATS_KEY: keyFile,
  };
}

beforeAll(async () => {
  const natsEnv = await startGuardedNats();
  postgres = held.use(await startPostgres());
  lab = held.use(await new Lab().listen());
  collector = held.use(await new Collector().listen());
  project = held.use(
    new Project(undefined, { ...natsEnv, ...collector.env, REPRISE_DATABASE_URL: postgres.url }),
  );
  project.write("files/team.txt", "north\nsouth\n");
  const memory = {
    ...officialServer("memory"),
    env: { MEMORY_FILE_PATH: join(project.path, "memory.jsonl") },
  };
  const config = {
    mcpServers: { filesystem: officialServer("filesystem", "files"), memory, lab: { url: lab.url } },
    permissions: {
      filesystem: { approvalMode: "writes" },
      memory: { approvalMode: "auto" },
      lab: { approvalMode: "auto" },
    },
    tenantServers: { allow: ["127.0.0.1"] },
    learning: { embeddings: "off" },
  };
  project.write("reprise.json", config);

  const serve = async (service) => [
    service,
    await project.serve(["--only", service, "--monitor-port", "0"], secretsOf(service)),
  ];
  served = Object.fromEntries(await Promise.all(SERVICES.map(serve)));
  await Promise.all(SERVICES.map((service) => untilReady(served[service].monitorUrl)));
}, 300_000);
afterAll(() => held.disposeAsync());

test("five processes run an agent's program, ask a person first, and store its trace", async () => {
  const { gateway } = served;
  const seen = new Set<string>();
  for (const subject of SUBJECTS)
    observer.subscribe(`${subject}.default`, { callback: () => void seen.add(subject) });
  await observer.flush();

  const { client: agent } = await connectAgent(gateway, CLIENTS[2]);
  expect((await agent.listTools()).tools.map(({ name }) => name).sort()).toEqual([
    "control",
    "discover",
    "execute",
  ]);
  const found = await agent.callTool({ name: "discover", arguments: { intent: "read a text file" } });
  expect(JSON.stringify(found)).toContain("read_text_file");

  const { structuredContent: run } = await agent.callTool({
    name: "execute",
    arguments: { code: PROGRAM },
  });
  expect(run).toMatchObject({
    status: "waiting",
    pending: [{ kind: "approval", calls: [{ tool: "filesystem:write_file", args: { content: "2" } }] }],
  });
  const report = join(project.path, "files", "count.txt");
  expect(existsSync(report)).toBe(false);

  const approved = await project.reprise(["approve", run.id], { env: { REPRISE_KEY: OPERATOR_KEY } });
  expect(JSON.parse(approved.stdout)).toEqual(["north", "south"]);
  expect(readFileSync(report, "utf8")).toBe("2");

  const database = new pg.Client(postgres.url);
  await database.connect();
  const stored = await until(async () => {
    const result = await database
      .query("select id, success from traces where tenant = 'default'")
      .catch(() => undefined);
    return result?.rows[0];
  });
  await database.end();
  expect(stored).toEqual({ id: run.id, success: true });
  await observer.flush();
  expect([...seen].sort()).toEqual(SUBJECTS.toSorted());
});

test("one OpenTelemetry trace follows that run through all five", async () => {
  const { traceId } = await until(() => collector.spans.find(({ name }) => name === "process trace.emitted"));
  const senders = () =>
    collector.spans
      .filter((span) => span.traceId === traceId)
      .map(({ attributes }) => attributes["service.name"]);
  await expect
    .poll(() => new Set(senders()), POLL)
    .toEqual(new Set(SERVICES.map((name) => `reprise-${name}`)));
});

test("each service's own user and keys are enough for secrets, erasure and deleting a tenant", async () => {
  const { client } = served.gateway;
  await client.request("POST", "/v1/tenants", { body: { id: "acme" } });
  const { key } = await client.request("POST", "/v1/tenants/acme/keys", { body: { role: "admin" } });
  const acme = new GatewayClient({ url: client.url, key });
  await acme.request("PUT", "/v1/servers/crm", { body: { url: lab.url, headers: { "x-token": "sealed" } } });
  const code = "return (await mcp.crm.big({ bytes: 700_000 })).length";
  const run = await acme.submit({ code }, WAIT);
  const ended = run.pending[0]
    ? await acme.decide(run.id, run.pending[0].id, { action: "approve" }, WAIT)
    : run;
  expect(ended.error ?? ended.result ?? ended.pending).toEqual(700_000);
  expect(await acme.replay(run.id)).toMatchObject({ matches: true, signature: "own" });
  await acme.request("DELETE", `/v1/runs/${run.id}`);
  expect(await client.request("DELETE", "/v1/tenants/acme")).toMatchObject({ status: "deleted" });
  const backlog = async () =>
    Object.values(await (await fetch(`${served.optimizer.monitorUrl}/backlog`)).json());
  await expect.poll(async () => new Set(await backlog()), POLL).toEqual(new Set([0]));
  const logs = SERVICES.flatMap((service) => served[service].process.stderr.split("\n"));
  expect(logs.filter((line) => /permissions.violation|another secret key/i.test(line))).toEqual([]);
});

test.each([
  ["analyzer", "dag.optimized.default"],
  ["analyzer", "$JS.API.STREAM.MSG.GET.REPRISE_JOURNAL"],
  ["optimizer", "query.executor.ready.default"],
  ["learner", "run.journal.default.run"],
  ["agent", "hil.decision.default"],
  ["executor", "control.access.default"],
  ["gateway", "$JS.API.STREAM.DELETE.REPRISE_JOURNAL"],
] as const)("the %s is refused %s", async (service, subject) => {
  const connection = await connectAs(service, passwordOf(service));
  await expect(connection.request(subject, "{}", POLL)).rejects.toThrow(/Permissions Violation/i);
});

test("a service cannot listen to the replies that another gets", async () => {
  const connection = await connectAs("analyzer", passwordOf("analyzer"));
  await expect(Array.fromAsync(connection.subscribe("_INBOX.gateway.>"))).rejects.toThrow(
    /Permissions Violation/i,
  );
});

test("losing PostgreSQL makes the learner alone unready, until it is back", async () => {
  await postgres.kill();
  await expect.poll(() => probe("learner"), POLL).toEqual([503, "unavailable"]);
  expect(await probe("learner", "/healthz")).toEqual([200, "ok"]);
  await Promise.all(
    [served.gateway.client.url, served.gateway.monitorUrl, served.executor.monitorUrl].map(untilReady),
  );
  await postgres.restart();
  await untilReady(served.learner.monitorUrl);
});

test("an executor that drains is alive and not ready, and its gateway stays ready without it", async () => {
  const { executor, gateway } = served;
  const release = lab.hold("set");
  await gateway.client.submit({ code: `await mcp.lab.set({ key: "k", value: 1 });` });
  await until(() => lab.writes.length === 1);
  const ended = executor.process.stop();
  await expect.poll(() => probe("executor"), POLL).toEqual([503, "draining"]);
  expect(await probe("executor", "/healthz")).toEqual([200, "ok"]);
  release();
  await ended;
  await untilReady(gateway.monitorUrl);
  expect((await fetch(`${gateway.client.url}/readyz`)).status).toBe(503);
});

test("each process ends cleanly", async () => {
  const ends = await Promise.all(SERVICES.map((service) => served[service].process.stop()));
  expect(ends.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
});
