// The HTTP interface in front of the real services.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { GatewayClient, readExport } from "@reprise/client";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { Invocation } from "../../support/cli.ts";
import { Project } from "../../support/product.ts";
import { OPERATOR_KEY, startSystem } from "../../support/system.ts";

const WRITE = `return await mcp.gated.append({ key: "k", value: 1 });`;
const WAIT = { waitMs: 60_000 };

let system;
let client;
beforeAll(async () => ({ client } = system = await startSystem()));
afterAll(() => system.stop());
beforeEach(() => system.lab.reset());

const refusal = (code, message = /./) => ({
  name: "RefusedError",
  code,
  message: expect.stringMatching(message),
});
const runsIn = async (stream) => Array.fromAsync(readExport(createInterface({ input: stream })));

test("approving after a restart, from another client, and twice has one effect", async () => {
  const { id, pending } = await system.run(WRITE);
  await system.restart();
  const other = new GatewayClient({ url: client.url, key: OPERATOR_KEY });
  const approve = () => other.decide(id, pending[0].id, { action: "approve" }, WAIT);
  const views = [...(await Promise.all([approve(), approve()])), await approve()];
  expect(views.map(({ result }) => result)).toEqual(Array(3).fill({ length: 1 }));
  expect(system.lab.writes).toHaveLength(1);
});

test("approving after a rejection is refused, with the reason", async () => {
  const { id, pending } = await system.run(WRITE);
  expect((await client.decide(id, pending[0].id, { action: "reject" })).pending).toEqual([]);
  await expect(client.decide(id, pending[0].id, { action: "approve" })).rejects.toMatchObject(
    refusal("already_decided", /reject/),
  );
  expect(system.lab.writes).toEqual([]);
});

test("approving after expiry is refused, with the reason", async () => {
  await using hasty = await startSystem({ config: { decisions: { expireAfterMs: 1 } } });
  const { id } = await hasty.run(WRITE);
  await hasty.client.run(id, { ...WAIT, until: "ended" });
  const { decision } = (await hasty.client.events(id)).events.find(({ type }) => type === "decision.opened");
  await expect(hasty.client.decide(id, decision.id, { action: "approve" })).rejects.toMatchObject(
    refusal("already_decided", /expired/),
  );
  expect(hasty.lab.writes).toEqual([]);
});

test("of two different answers at once, one stands and the other is refused", async () => {
  const { id, pending } = await system.run(`return await ask.human({ question: "Which?" });`);
  const answers = await Promise.allSettled(
    ["a", "b"].map((value) => client.decide(id, pending[0].id, { action: "answer", value }, WAIT)),
  );
  const won = answers.findIndex(({ status }) => status === "fulfilled");
  expect([answers[won].value.result, answers[1 - won].reason.code]).toEqual(["ab"[won], "already_decided"]);
});

test("a command shows in the reply, and one that cannot be carried out is refused", async () => {
  const { id } = await system.run(WRITE);
  await client.command(id, { type: "update_state", context: { seen: true } });
  expect((await client.state(id)).context).toEqual({ seen: true });
  await expect(client.command(id, { type: "skip_layer", layer: 0 })).rejects.toMatchObject(
    refusal("invalid_command"),
  );
  expect((await client.command(id, { type: "abort" }, WAIT)).status).toBe("aborted");
  await expect(client.command(id, { type: "pause" })).rejects.toMatchObject(refusal("too_late"));
});

test("a command can follow its run at once", async () => {
  const { id } = await client.submit({ code: WRITE });
  expect((await client.command(id, { type: "abort" }, WAIT)).status).toBe("aborted");
});

test("every version of a plan stays readable", async () => {
  const { id } = await client.submit({ tasks: [{ id: "a", tool: "gated:set", args: { key: "k" } }] }, WAIT);
  await client.command(id, { type: "inject_task", task: { id: "b", code: "return 1;", dependsOn: ["a"] } });
  const { plans } = await client.planVersions(id);
  expect(plans.map(({ version, program }) => [version, program.tasks.length])).toEqual([
    [1, 1],
    [2, 2],
  ]);
});

test("a plan runs nothing, and a program that cannot run is refused with its position", async () => {
  const plan = await client.plan({ code: WRITE });
  expect([Object.keys(plan), system.lab.calls]).toEqual([["logical", "physical", "fusionRate"], []]);
  await expect(client.plan({ code: "\nconst = ;" })).rejects.toMatchObject(
    refusal("invalid_program", /^SyntaxError at line 2, column 7/),
  );
});

test("a source over its limit is a failed run that names the limit", async () => {
  const { error } = await system.run(`// ${"x".repeat(1_100_000)}`);
  expect([error.name, error.message]).toEqual(["LimitError", expect.stringContaining("limits.sourceBytes")]);
});

test("a run replays, and so does its export, on a system with no servers", async () => {
  const run = await system.run("return [Math.random(), await mcp.lab.users()];");
  expect((await client.trace(run.id)).executedPath).toContain("lab:users");
  expect(await client.replay(run.id)).toMatchObject({ matches: true, result: run.result });
  const [exported] = await runsIn(await client.exportRun(run.id));
  await using elsewhere = await startSystem({ config: { mcpServers: {}, permissions: {} } });
  expect(await elsewhere.client.replayExported(exported)).toMatchObject({
    matches: true,
    result: run.result,
  });
});

test("the caches report their figures", async () => {
  expect(Object.values(await client.request("GET", "/v1/cache"))).toContainEqual(
    expect.objectContaining({ hits: 0 }),
  );
});

test("another tenant can neither replay nor fork a run", async () => {
  const { id, pending } = await system.run(WRITE);
  await client.request("POST", "/v1/tenants", { body: { id: "acme" } });
  const { key } = await client.request("POST", "/v1/tenants/acme/keys", { body: { role: "admin" } });
  const other = new GatewayClient({ url: client.url, key });
  await expect(other.replay(id)).rejects.toMatchObject(refusal("not_found"));
  await expect(other.fork(id, { decision: pending[0].id, action: "approve" })).rejects.toMatchObject(
    refusal("not_found"),
  );
});

test("reprise types writes the tools' declarations to a file or to stdout", async () => {
  await using project = new Project(undefined, { REPRISE_URL: client.url, REPRISE_KEY: OPERATOR_KEY });
  await new Invocation(project, ["types", "new folder/tools.d.ts"]).ended;
  const written = readFileSync(join(project.path, "new folder/tools.d.ts"), "utf8");
  expect(written).toContain('getUser: LabServer["get-user"];');
  expect((await new Invocation(project, ["types", "-"]).ended).stdout).toBe(written);
});

test.each(["12345678901234567891", "9007199254740991", "100000000000000000000", '"12345678901234567891"'])(
  "the id %s comes back with its own digits",
  async (id) => {
    const response = await fetch(`${system.client.url}/v1/runs?wait=60000`, {
      method: "POST",
      headers: { authorization: `Bearer ${OPERATOR_KEY}` },
      body: `{"code": "return args.id;", "args": {"id": ${id}}}`,
    });
    expect(await response.text()).toContain(`"result":${id},`);
  },
);
