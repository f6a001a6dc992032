// What the first release stored must go on working. Mend the product, never the fixture.
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { GatewayClient, readExport } from "@reprise/client";
import { Lab, ScriptedModel, until } from "@reprise/testing";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { serveInProcess } from "../support/cli.ts";
import { Project } from "../support/product.ts";
import { OPERATOR_KEY, startSystem, untilReady, WAIT } from "../support/system.ts";
import { formatFolder, listenAsTenantServer, type Manifest } from "./stored-format.ts";

const TWENTY_YEARS_MS = 20 * 365 * 86_400_000;
const FOLDER = formatFolder(1);
const { config, keys, runs, conversations, replies }: Manifest = JSON.parse(
  readFileSync(join(FOLDER, "manifest.json"), "utf8"),
);
const viewOf = (run: string) => replies[`/v1/runs/${run}`];

/** What a replay must find: the run's outcome as it was shown when it was recorded. */
function reportOf(run: string, signature: string): object {
  const { status, result } = viewOf(run);
  const isWaiting = status === "waiting";
  return {
    matches: true,
    status,
    ...(status === "completed" && { result }),
    signature: isWaiting ? "none" : signature,
  };
}

// The fixture ages. Whatever would expire or decay must show now, and not on some later day.
beforeAll(() => {
  const { now } = Date;
  // A spy would record every call.
  Date.now = () => now() + TWENTY_YEARS_MS;
  return () => void (Date.now = now);
});

describe("a data folder", () => {
  const lab = new Lab();
  const model = new ScriptedModel();
  const held = new AsyncDisposableStack();
  let crm: Lab;
  let client: GatewayClient;
  const holderOf = (key: string) => new GatewayClient({ url: client.url, key: keys[key] });

  beforeAll(async () => {
    [crm] = (await Promise.all([listenAsTenantServer(), lab.listen(), model.listen()])).map((it) =>
      held.use(it),
    );
    const env = { LAB_URL: lab.url, MODEL_URL: model.url, REPRISE_ADMIN_KEY: OPERATOR_KEY };
    const project = held.use(new Project(config, env));
    cpSync(join(FOLDER, "data"), join(project.path, "data"), { recursive: true });
    const { url, warnings } = held.use(await serveInProcess(project, ["--data", "data"]));
    expect(warnings).toBe("");
    client = new GatewayClient({ url, key: OPERATOR_KEY });
    await untilReady(url);
  });
  afterAll(() => held.disposeAsync());

  test("opens, and shows all that it showed", async () => {
    for (const [path, reply] of Object.entries(replies)) {
      expect(await client.request("GET", path), path).toMatchObject(reply);
    }
  });

  test("lists its runs with their writes, and finds them by tool", async () => {
    for (const run of Object.values(runs)) {
      const { calls } = await client.trace(run);
      const made = calls.filter(({ effect, status }) => effect !== "read" && status === "succeeded");
      const { runs: found } = await client.runs({ id: run, search: calls[0]?.tool });
      expect(found).toMatchObject([{ id: run, writes: made.length }]);
    }
  });

  test("replays every run under its own signature, and calls nothing", async () => {
    for (const [name, run] of Object.entries(runs)) {
      expect(await client.replay(run), name).toMatchObject(reportOf(run, "own"));
    }
    expect(lab.calls).toEqual([]);
  });

  test("gives the learner its history", async () => {
    const { tenants } = await client.request("POST", "/v1/rebuild", { body: {} });
    expect(tenants[0].traces).toBeGreaterThan(10);
    expect((await client.discover({ intent: "name an employee" })).capabilities).toMatchObject([
      { name: "employee_name" },
    ]);
  });

  test("knows its keys, and the one that was revoked", async () => {
    expect(await holderOf("approver").me()).toMatchObject({ tenant: "default", role: "approver" });
    expect(await holderOf("acme").me()).toMatchObject({ tenant: "acme", role: "admin" });
    await expect(holderOf("revoked").me()).rejects.toMatchObject({ code: "unauthenticated" });
  });

  test("keeps a tenant's quota", async () => {
    expect((await holderOf("acme").request("GET", "/v1/usage")).own).toEqual({ concurrentRuns: 7 });
  });

  test("knows an idempotency key", async () => {
    expect((await client.submit({ code: "return 6 * 7;" }, { idempotencyKey: "once" })).id).toBe(runs.pure);
  });

  test("resumes a run that waits for approval, with the values that it had, and repeats no write", async () => {
    lab.reset();
    const [{ id, calls }] = viewOf(runs.waiting).pending;
    const token = calls[0].args.value;
    const view = await holderOf("approver").decide(runs.waiting, id, { action: "approve" }, WAIT);
    expect(view).toMatchObject({ status: "completed", result: token });
    expect(lab.writes).toEqual([
      { tool: "set", args: { key: "approved", value: token } },
      { tool: "set", args: { key: "after", value: token } },
    ]);
    expect(await client.replay(runs.waiting)).toMatchObject({ matches: true, signature: "own" });
  });

  test("resumes a run that waits for an answer", async () => {
    const [{ id }] = viewOf(runs.asking).pending;
    const view = await client.decide(runs.asking, id, { action: "answer", value: "coffee" }, WAIT);
    expect(view).toMatchObject({ status: "completed", result: ["coffee", {}] });
  });

  test("goes on with a conversation that waits for approval", async () => {
    lab.reset();
    model.script("It is stored.");
    const path = `/v1/chat/${conversations.waiting}`;
    const [{ run, id }] = replies[path].messages[0].pending;
    await client.decide(run, id, { action: "approve" });
    await until(async () => (await client.request("GET", path)).status === "completed");
    expect((await client.request("GET", path)).messages).toMatchObject([{ text: "It is stored." }]);
    expect(lab.writes).toEqual([{ tool: "set", args: { key: "motto", value: "Again" } }]);
  });

  test("tells the model what a conversation has had", async () => {
    model.script("She is 31.");
    const body = { text: "How old is she?", mode: "simple", conversation: conversations.answered };
    expect(await client.request("POST", "/v1/chat", { body })).toMatchObject({ text: "She is 31." });
    expect(model.requests[0].prompt).toContain("It is Ana.");
  });

  test("decrypts a tenant's own server, and keeps its policy", async () => {
    const code = `console.log((await mcp.crm.getUser({ id: 1 })).name); await mcp.crm.set({ key: "k" });`;
    expect(await holderOf("acme").submit({ code }, WAIT)).toMatchObject({ status: "waiting", logs: ["Ana"] });
    expect(crm.calls).toEqual([{ tool: "get-user", args: { id: 1 }, isWrite: false }]);
  });

  test("runs its capability, and keeps a remembered approval", async () => {
    const code = `await mcp.gated.delete({ key: "k" }); return capabilities.employee_name({ id: 4 });`;
    expect(await client.submit({ code }, WAIT)).toMatchObject({ status: "completed", result: "Dov" });
  });
});

test("an export replays whole in an installation that has never seen it", async () => {
  await using system = await startSystem({ config: { mcpServers: {}, permissions: {} } });
  const replayed = [];
  for await (const exported of readExport(readFileSync(join(FOLDER, "runs.jsonl"), "utf8").split("\n"))) {
    const report = await system.client.replayExported(exported);
    expect(report.matches, report.run).toBe(true);
    if (viewOf(report.run)) expect(report).toMatchObject(reportOf(report.run, "foreign"));
    replayed.push(report.run);
  }
  expect(replayed.toSorted()).toEqual(replies["/v1/runs"].runs.map(({ id }) => id).toSorted());
});
