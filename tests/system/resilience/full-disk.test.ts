// The built product on a store that really is full: a NATS server at its limit, and a small disk of its own.
import { readFileSync } from "node:fs";
import { GatewayClient } from "@reprise/client";
import { freePort, Lab, startNats, until } from "@reprise/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CAN_MOUNT, fillNats, mountSmallDisk, smallNats } from "../../support/full-stores.ts";
import { LAUNCHER, Project, type TestProcess } from "../../support/product.ts";
import { labConfig, OPERATOR_KEY, untilReady, WAIT } from "../../support/system.ts";

const FULL = { code: "unavailable", message: expect.stringContaining("storage of the event log is full") };
const POLL = { timeout: 60_000 };
const BULKY = { code: "return args.text.length", args: { text: "x".repeat(400_000) } };

interface FillableStore {
  readonly env: NodeJS.ProcessEnv;
  serve(project: Project, args: string[]): TestProcess;
  logOf(server: TestProcess): string;
  fill(): Promise<() => unknown>;
}

async function onJetStream(held: AsyncDisposableStack, isCurrent: boolean): Promise<FillableStore> {
  const nats = held.use(await startNats({ ...smallNats(48), isCurrent }));
  return {
    env: { REPRISE_NATS_URL: nats.url },
    serve: (project, args) => project.start(args),
    logOf: (server) => server.stderr,
    fill: () => fillNats(nats.url),
  };
}

/** The learner's database and the process's own log file are on it too. */
async function onSmallDisk(held: AsyncDisposableStack): Promise<FillableStore> {
  const disk = held.use(await mountSmallDisk(160));
  const [enter, ...into] = disk.enter;
  const script = `cd "$1" && shift && exec "$@" --data "$0/data" 2>>"$0/reprise.log"`;
  return {
    env: {},
    serve: (project, args) =>
      project.spawn(enter, [
        ...into,
        "sh",
        "-c",
        script,
        disk.path,
        project.path,
        process.execPath,
        LAUNCHER,
        ...args,
      ]),
    logOf: () => readFileSync(disk.reach("reprise.log"), "utf8"),
    fill: async () => disk.fill(),
  };
}

const STORES = [
  ["JetStream", (held) => onJetStream(held, false)],
  ...(process.env.LONG ? [["the current JetStream", (held) => onJetStream(held, true)] as const] : []),
  ...(CAN_MOUNT ? [["the embedded log", onSmallDisk] as const] : []),
] as const;

describe.each(STORES)("on %s", (name, open) => {
  const held = new AsyncDisposableStack();
  let store: FillableStore;
  let project: Project;
  let lab: Lab;
  let server: TestProcess;
  let client: GatewayClient;
  let monitorUrl: string;

  const readiness = async (url: string) => {
    const response = await fetch(`${url}/readyz`);
    return [response.status, (await response.json()).status];
  };
  const doctor = async () => {
    const env = { REPRISE_URL: client.url, REPRISE_KEY: OPERATOR_KEY };
    const { findings } = JSON.parse((await project.reprise(["doctor", "--json"], { env })).stdout);
    return Object.fromEntries(findings.map(({ subject, status }) => [subject, status]));
  };
  const untilRunsAreTaken = () =>
    until(() => client.submit({ code: "return 1" }, WAIT).catch(() => undefined));

  async function newTenant(id: string): Promise<GatewayClient> {
    await client.request("POST", "/v1/tenants", { body: { id } });
    const { key } = await client.request<{ key: string }>("POST", `/v1/tenants/${id}/keys`, {
      body: { role: "admin" },
    });
    return new GatewayClient({ url: client.url, key });
  }

  async function serve(): Promise<void> {
    const [port, monitorPort] = await Promise.all([freePort(), freePort()]);
    server = store.serve(project, [
      "serve",
      "--json",
      "--port",
      `${port}`,
      "--monitor-port",
      `${monitorPort}`,
    ]);
    client = new GatewayClient({ url: `http://127.0.0.1:${port}`, key: OPERATOR_KEY });
    monitorUrl = `http://127.0.0.1:${monitorPort}`;
    await Promise.all([client.url, monitorUrl].map(untilReady));
  }

  beforeAll(async () => {
    lab = held.use(await new Lab().listen());
    store = await open(held);
    project = held.use(
      new Project(
        { ...labConfig(lab), executor: { drainMs: 1000 } },
        { ...store.env, REPRISE_ADMIN_KEY: OPERATOR_KEY },
      ),
    );
    await serve();
  }, 300_000);
  afterAll(() => held.disposeAsync());

  test("a store without a byte left is read and removed from, and a write's outcome waits for room", async () => {
    const old = await client.submit({ code: "return 'old'" }, WAIT);
    const erased = await client.submit({ code: "return 'erased'" }, WAIT);
    await (await newTenant("leaving")).submit({ code: "return 1" }, WAIT);
    await until(() => client.request("GET", "/v1/capabilities").catch(() => undefined));
    const release = lab.hold("set");
    const code = `await mcp.lab.set({ key: "k", value: 1 }); await mcp.lab.set({ key: "k", value: 2 }); return 3;`;
    const inFlight = await client.submit({ code });
    await until(() => lab.writes.length === 1);

    const empty = await store.fill();
    release();
    await expect.poll(() => readiness(client.url), POLL).toEqual([200, "degraded"]);
    expect(await readiness(monitorUrl)).toEqual([200, "degraded"]);
    await expect(client.submit({ code: "return 1" })).rejects.toMatchObject(FULL);
    expect(await doctor()).toMatchObject({ gateway: "failed", space: "failed" });
    expect(await (await fetch(`${monitorUrl}/metrics`)).text()).toMatch(/log_space\{level="full".*\} 1/);
    expect(await client.run(old.id)).toMatchObject({ result: "old" });

    await client.request("PATCH", "/v1/tenants/default/quotas", { body: { retentionDays: 1 } });
    await client.request("DELETE", `/v1/runs/${erased.id}`);
    await expect(client.run(erased.id)).rejects.toThrow("erased");
    expect(await client.request("DELETE", "/v1/tenants/leaving")).toMatchObject({ status: "deleted" });

    await empty();
    expect(await client.run(inFlight.id, WAIT)).toMatchObject({ status: "completed", result: 3 });
    expect(lab.writes.map(({ args }) => args.value)).toEqual([1, 2]);
    expect(await untilRunsAreTaken()).toMatchObject({ result: 1 });
    expect(await readiness(monitorUrl)).toEqual([200, "ok"]);
    const usesOfSet = async () =>
      (await client.request("GET", "/v1/graph")).nodes.find(({ id }) => id === "lab:set")?.uses;
    await expect.poll(usesOfSet, POLL).toBeGreaterThan(0);
    expect(store.logOf(server)).toContain("storage of the event log is full");
  });

  test("runs are refused while there is room for those under way, until a tenant is deleted", async () => {
    const waiting = await client.submit({ code: `return mcp.gated.set({ key: "k", value: 3 })` }, WAIT);
    const bulky = await newTenant("bulky");
    const refusal = await until(
      () =>
        bulky.submit(BULKY, WAIT).then(
          () => undefined,
          (error: unknown) => error,
        ),
      { timeoutMs: 200_000 },
    );
    expect(refusal).toMatchObject(FULL);
    expect(store.logOf(server)).toContain("running low");
    const decided = await client.decide(waiting.id, waiting.pending[0].id, { action: "approve" }, WAIT);
    expect(decided.status).toBe("completed");

    expect(await client.request("DELETE", "/v1/tenants/bulky")).toMatchObject({ status: "deleted" });
    expect(await untilRunsAreTaken()).toMatchObject({ result: 1 });
    expect(await doctor()).toMatchObject({
      gateway: "ok",
      durability: name.includes("JetStream") ? "warning" : "ok",
    });
  }, 300_000);

  test("it stops while a run waits for room, and starts on the full store", async () => {
    const release = lab.hold("set");
    const writesBefore = lab.writes.length;
    const inFlight = await client.submit({ code: `await mcp.lab.set({ key: "k", value: 4 })` });
    await until(() => lab.writes.length > writesBefore);
    await store.fill();
    release();
    expect(await server.stop()).toMatchObject({ code: 0 });
    // Stopping has freed some files.
    const empty = await store.fill();

    await serve();
    expect(await client.run(inFlight.id)).toMatchObject({ id: inFlight.id });
    await empty();
    await until(async () => (await client.run(inFlight.id)).status !== "running");
    expect(lab.writes).toHaveLength(writesBefore + 1);
  }, 300_000);
});
