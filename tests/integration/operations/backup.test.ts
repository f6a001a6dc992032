import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { fillLog, type LogEntry } from "@reprise/bus";
import { GatewayClient } from "@reprise/client";
import { handOffs, type RunView } from "@reprise/contracts";
import { openLog, whileRestoring, wholeLog } from "@reprise/server";
import { Lab, ScriptedModel, startNats, until } from "@reprise/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CliRun, serveInProcess } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";
import { shared } from "../../support/shared.ts";
import { CORE_SERVICES, labConfig, OPERATOR_KEY, WAIT } from "../../support/system.ts";

type Log = "embedded" | "JetStream";

const LARGE = 700_000;
const lab = shared(await new Lab().listen());

/** An empty system, with no service running. */
async function emptySystem(log: Log, held: AsyncDisposableStack) {
  const nats = log === "JetStream" ? held.use(await startNats()) : undefined;
  const project = held.use(new Project(labConfig(lab), { REPRISE_NATS_URL: nats?.url }));
  const reprise = (...args: string[]) => new CliRun(project, args).ended;
  async function serve() {
    const served = held.use(await serveInProcess(project));
    const { key } = await served.json<{ key: string }>(["keys", "create", "--role", "admin"], {
      terminal: true,
    });
    return { ...served, client: new GatewayClient({ url: served.url, key }) };
  }
  return { project, reprise, serve };
}

const approve = (client: GatewayClient, { id, pending }: RunView) =>
  client.decide(id, pending[0]?.id ?? "", { action: "approve" }, WAIT);

describe.each([
  ["embedded", "JetStream"],
  ["JetStream", "embedded"],
] as const)("a backup of a serving %s log, restored into an empty %s one", (from, to) => {
  const held = new AsyncDisposableStack();
  let target: Awaited<ReturnType<typeof emptySystem>>;
  let file: string;
  let report: { runs: number; tenants: number; keys: string[]; unfinished: object[] };
  let client: GatewayClient;
  let tenantClient: GatewayClient;
  let revokedClient: GatewayClient;
  let finished: RunView;
  let waiting: RunView;
  let sleeping: RunView;
  let tenantRun: RunView;
  let erased: RunView;

  beforeAll(async () => {
    const source = await emptySystem(from, held);
    const old = await source.serve();
    await old.reprise(["tenants", "create", "acme"]);
    const issue = () => old.json<{ id: string; key: string }>(["keys", "--tenant", "acme", "create"]);
    const [tenantKey, revoked] = [await issue(), await issue()];
    await old.reprise(["keys", "--tenant", "acme", "revoke", revoked.id]);
    const submit = (code: string) => old.client.submit({ code }, WAIT);
    finished = await submit(`return (await mcp.lab.big({ bytes: ${LARGE} })).length + "\u2028é"`);
    waiting = await submit(
      `await mcp.lab.set({ key: "a" }); await mcp.gated.set({ key: "b" }); return "sent"`,
    );
    sleeping = await old.client.submit({ code: "await new Promise((wake) => setTimeout(wake, 3_600_000))" });
    tenantRun = await new GatewayClient({ url: old.url, key: tenantKey.key }).submit({ code: "6 * 7" }, WAIT);

    erased = await submit('"private"');
    await old.client.request("DELETE", `/v1/runs/${erased.id}`);

    file = join(source.project.path, "monday.backup");
    expect(await source.reprise("backup", file)).toMatchObject({ code: 0, stderr: "" });
    await old[Symbol.asyncDispose]();
    lab.reset();

    target = await emptySystem(to, held);
    report = JSON.parse((await target.reprise("restore", file, "--json")).stdout) as typeof report;
    const restored = await target.serve();
    client = restored.client;
    tenantClient = new GatewayClient({ url: restored.url, key: tenantKey.key });
    revokedClient = new GatewayClient({ url: restored.url, key: revoked.key });
  });
  afterAll(() => held.disposeAsync());

  test("is private, and says what it held", () => {
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(report).toMatchObject({ runs: 4, tenants: 2, keys: ["operator.key", "secret.key"] });
    const paused = [waiting, sleeping].map(({ id }) => ({ tenant: "default", run: id, state: "paused" }));
    expect(report.unfinished).toEqual(paused);
  });

  test("lists the runs, and verifies a finished one under its own signature", async () => {
    const { runs } = await client.runs();
    expect(runs.map(({ id }) => id)).toEqual([sleeping.id, waiting.id, finished.id]);
    const replay = await client.replay(finished.id);
    expect(replay).toMatchObject({ matches: true, signature: "own", result: `${LARGE}\u2028é` });
  });

  test("keeps a run erased, and has the learner, which was away, still forget it", async () => {
    const lines = gunzipSync(readFileSync(file)).toString().split("\n");
    expect(lines.filter((line) => line.includes("private") && !line.includes("trace.emitted"))).toEqual([]);
    expect(lines.some((line) => /"topic":"(run|trace)\.erased"/.test(line) && line.includes(erased.id))).toBe(
      true,
    );
    await expect(client.run(erased.id)).rejects.toThrow(/erased/);
  });

  test("keeps tenants' keys, their revocations and their runs", async () => {
    expect(await tenantClient.run(tenantRun.id)).toMatchObject({ status: "completed", result: 42 });
    await expect(revokedClient.me()).rejects.toThrow(/key/);
  });

  test("sends nothing for an unfinished run until it is resumed, and then only what it had not sent", async () => {
    expect(await approve(client, waiting)).toMatchObject({ status: "waiting", paused: true });
    expect(lab.writes).toEqual([]);
    await client.command(waiting.id, { type: "resume" });
    const ended = await until(async () => (await client.run(waiting.id, WAIT)).result);
    expect(ended).toBe("sent");
    expect(lab.writes).toEqual([{ tool: "set", args: { key: "b" } }]);
    expect(await client.replay(waiting.id)).toMatchObject({ matches: true, signature: "own" });
  });

  test("is not restored under running services, even with --replace", async () => {
    const { code, stderr } = await target.reprise("restore", file, "--replace");
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Stop (it|every Reprise service) first/)]);
    expect((await client.runs()).runs).toHaveLength(3);
  });
});

describe.each(["embedded", "JetStream"] as const)("with the %s log", (log) => {
  const held = new AsyncDisposableStack();
  let system: Awaited<ReturnType<typeof emptySystem>>;
  const place = () => ({ dataDir: join(system.project.path, "data"), env: system.project.env });
  const reprise = (...args: string[]) => system.reprise(...args, "--data", "data");
  const { topic } = handOffs.traceEmitted;
  const contents = () => Array.fromAsync(wholeLog(place()).read([topic]));
  const history = { topic: "history.traces", tenant: "a-b" } as const;
  const ENTRIES: LogEntry[] = [
    { kind: "hand_off", tenant: "acme", topic, payload: "x".repeat(LARGE) },
    { kind: "record", tenant: "acme", key: "vault/é \0\ud800.*", payload: "sealed\n\r\u2028" },
    { kind: "message", subject: { ...history, key: "a.b >" }, payload: "" },
    ...Array.from(
      { length: 300 },
      (_, i) => ({ kind: "message", subject: history, payload: `${i}` }) as const,
    ),
  ];
  const inLanes = (entries: LogEntry[]) =>
    Map.groupBy(entries, (one) => JSON.stringify({ ...one, payload: 0 }));

  beforeAll(async () => void (system = await emptySystem(log, held)));
  afterAll(() => held.disposeAsync());

  test("a backup of nothing is an error, and leaves no file", async () => {
    expect(await reprise("backup", "none")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no log/),
    });
    expect(existsSync(join(system.project.path, "none"))).toBe(false);
  });

  test("--replace gives back every message in order, every record and every trace, and nothing newer", async () => {
    const fill = async (entries: LogEntry[]) => {
      const bus = await openLog(place());
      await fillLog(bus, ReadableStream.from(entries)).finally(() => bus.close());
    };
    await fill(ENTRIES);
    expect((await reprise("backup", "good")).stdout).toContain("It holds no keys");
    await fill([{ kind: "record", tenant: "acme", key: "newer", payload: "1" }]);
    expect((await reprise("restore", "good")).stderr).toContain("is not empty");
    expect(await reprise("restore", "good", "--replace")).toMatchObject({ code: 0 });
    expect(inLanes(await contents())).toEqual(inLanes(ENTRIES));
  });

  test("a damaged file is refused before anything is discarded", async () => {
    const good = readFileSync(join(system.project.path, "good"));
    const lines = gunzipSync(good).toString().split("\n");
    const damaged: [Uint8Array | string, RegExp][] = [
      [good.subarray(0, -4), /cut short/],
      ["plain text", /not a backup/],
      [gzipSync("{}\n"), /not a Reprise backup/],
      [gzipSync(lines.slice(0, -2).join("\n")), /incomplete/],
      [gzipSync(lines.toSpliced(5, 1).join("\n")), /incomplete/],
      [gzipSync(lines.with(5, "{}").join("\n")), /damaged after entry 4/],
      [gzipSync(lines.join("\n").replace('"format":1', '"format":2')), /Upgrade/],
      [gzipSync(lines.join("\n").replace('"keys":{}', '"keys":{"../a.key":""}')), /not a Reprise backup/],
    ];
    for (const [bytes, message] of damaged) {
      system.project.write("bad", bytes);
      const { code, stderr } = await reprise("restore", "bad", "--replace");
      expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
    }
    expect((await reprise("restore", "good", "--check")).stdout).toContain("good is whole");
    expect(await contents()).toHaveLength(ENTRIES.length);
  });

  test("a pipe, which cannot be read twice, is refused before anything is discarded", async () => {
    execFileSync("mkfifo", [join(system.project.path, "pipe")]);
    for (const name of ["pipe", "-"]) {
      const { code, stderr } = await reprise("restore", name, "--replace");
      expect([code, stderr]).toEqual([2, expect.stringContaining("needs an ordinary file")]);
    }
    expect(await contents()).toHaveLength(ENTRIES.length);
  });

  test("nothing serves a log whose restore broke off", async () => {
    const bus = await openLog(place());
    await expect(whileRestoring(bus, () => Promise.reject(new Error("killed")))).rejects.toThrow("killed");
    await bus.close();
    const { code, stderr } = await reprise("serve", "--port", "0");
    expect([code, stderr]).toEqual([1, expect.stringContaining("has not finished")]);
  });
});

test("a restore into JetStream never takes the keys of the folder's own log", async () => {
  await using held = new AsyncDisposableStack();
  const { project, reprise } = await emptySystem("JetStream", held);
  for (const name of ["mine", "theirs"]) {
    project.write(`${name}/secret.key`, `the secret key that is ${name}`);
    const bus = await openLog({ dataDir: join(project.path, name), env: {} });
    await bus.records.put("acme", "key", "value").finally(() => bus.close());
  }
  const env = { REPRISE_NATS_URL: "" };
  await new CliRun(project, ["backup", "file", "--data", "theirs"], { env }).ended;

  const { code, stderr } = await reprise("restore", "file", "--replace", "--data", "mine");
  expect([code, stderr]).toEqual([1, expect.stringContaining("has a log of its own")]);
  expect(readFileSync(join(project.path, "mine/secret.key"), "utf8")).toContain("mine");
  expect(await reprise("restore", "file", "--data", "theirs")).toMatchObject({ code: 0 });
});

test("with --resume, an uncompiled run and an unanswered chat go on by themselves", async () => {
  await using model = await new ScriptedModel().listen();
  const models = { local: { url: model.url, model: "scripted" } };
  await using project = new Project(
    { models, chat: { learnerWaitMs: 0 } },
    { REPRISE_ADMIN_KEY: OPERATOR_KEY },
  );
  const serve = async (services: string) => {
    const served = await serveInProcess(project, ["--only", services]);
    return { ...served, client: new GatewayClient({ url: served.url, key: OPERATOR_KEY }) };
  };
  const asked = Promise.withResolvers<void>();
  const neverAnswers = () => new Promise<string>(() => asked.resolve());
  model.script(neverAnswers).otherwise("Hello.");

  await using old = await serve("gateway,agent");
  const run = await old.client.submit({ code: "6 * 7" });
  const chat = await old.client.chat({ text: "Say hello" }, { waitMs: 0 });
  await asked.promise;
  await until(async () => (await old.client.runs()).runs.length);
  await old[Symbol.asyncDispose]();
  await old.reprise(["backup", "last"]);
  const restored = await old.reprise(["restore", "last", "--replace", "--resume"]);
  expect(restored.stdout).toContain(`go on when Reprise starts:\n  default  ${run.id}`);

  await using resumed = await serve([...CORE_SERVICES, "agent"].join());
  const { client } = resumed;
  expect(await client.run(run.id, WAIT)).toMatchObject({ status: "completed", result: 42 });
  expect(await client.chatReply(chat, WAIT)).toMatchObject({ status: "completed", text: "Hello." });
});
