// Several `reprise` processes and one data folder.
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { GatewayClient } from "@reprise/client";
import { isLocked, operatorKeyOf, readServerNotes, resolvePaths } from "@reprise/data-folder";
import { until } from "@reprise/testing";
import { afterEach, beforeEach, expect, test } from "vitest";
import { type CliOptions, CliRun, serveInProcess } from "../../support/cli.ts";
import { LAUNCHER, Project } from "../../support/product.ts";
import { sharedLab } from "../../support/shared.ts";
import { labConfig } from "../../support/system.ts";

const lab = await sharedLab();
let project: Project;
let dataDir: string;

beforeEach(() => {
  project = new Project(labConfig(lab));
  ({ dataDir } = resolvePaths({}, project.path, project.env));
});
afterEach(() => project.close());

const reprise = (args: string[], options?: CliOptions) => new CliRun(project, args, options).ended;
const run = (stdin: string, env?: NodeJS.ProcessEnv) => reprise(["run", "-", "-q"], { stdin, env });
const ownerPid = (): number => JSON.parse(readFileSync(join(dataDir, "owner.json"), "utf8")).pid;
const ownerIsGone = () => until(() => !isLocked(dataDir, "owner"));

test("commands that start together share one owner, and killing one interrupts no run", async () => {
  const release = lab.hold("append");
  const killed = project.start(["run", project.write("append.ts", `await mcp.lab.append({ key: "k" })`)]);
  const survivor = project.start(["run", project.write("append.yaml", "- { id: a, tool: lab:append }")]);
  await until(() => lab.writes.length === 2);
  await killed.stop("SIGKILL");
  release();
  expect((await survivor.ended).code).toBe(0);
  const completed = async () =>
    JSON.parse((await reprise(["runs", "--status", "completed", "--json"])).stdout);
  await until(async () => (await completed()).runs.length === 2);
  expect(lab.writes).toHaveLength(2);
  expect(statSync(dataDir).mode & 0o777).toBe(0o700);
  for (const name of ["operator.key", "secret.key", "owner.json", "owner.log"]) {
    expect(statSync(join(dataDir, name)).mode & 0o777).toBe(0o600);
  }
});

test("the owner stays while a run is running, goes when idle, and a waiting run outlives it", async () => {
  const env = { REPRISE_IDLE_MS: "100", REPRISE_ADMIN_KEY: "a-key-given-by-hand" };
  const stdin = `await new Promise((wake) => setTimeout(wake, 1500));
    await mcp.lab.set({ key: "k", value: 1 });
    return mcp.gated.set({ key: "k", value: 2 });`;
  await reprise(["run", "-", "--detach"], { stdin, env });
  await ownerIsGone();
  expect(lab.writes).toHaveLength(1);
  // The folder remembers its configuration file, so the run finds its servers from anywhere.
  await using elsewhere = new Project();
  const approved = await new CliRun(elsewhere, ["approve", "last", "--data", dataDir], { env }).ended;
  expect(JSON.parse(approved.stdout)).toEqual({ ok: true });
  expect(existsSync(join(dataDir, "operator.key"))).toBe(false);
});

test("a command that loses its owner starts another, and its run goes on", async () => {
  const release = lab.hold("users");
  const running = run("return (await mcp.lab.users()).length");
  await until(() => lab.calls.length > 0);
  process.kill(ownerPid(), "SIGKILL");
  release();
  expect(await running).toMatchObject({ code: 0, stdout: "4\n" });
});

test("an owner takes in a saved policy, outlasts a broken file, and is replaced for other keys once it is quiet", async () => {
  const release = lab.hold("users");
  const busy = run("await mcp.lab.users()");
  await until(() => lab.calls.length > 0);
  const first = ownerPid();
  const asking = { ...labConfig(lab), permissions: { lab: { approvalMode: "hil" } } };
  project.write("reprise.json", asking);
  expect((await run("await mcp.lab.users()")).code).toBe(3);

  project.write("reprise.json", { ...labConfig(lab), permissions: { lab: { approvalMode: "?" } } });
  expect(await run("await mcp.lab.users()")).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/not in use.*approvalMode/),
  });

  project.write("reprise.json", { ...asking, timeZone: "Asia/Tokyo" });
  expect((await run("1")).stderr).toContain("was started with other values of timeZone");
  expect(ownerPid()).toBe(first);
  release();
  await busy;
  expect((await run("new Date(0).getHours()")).stdout).toBe("9\n");
  expect(ownerPid()).not.toBe(first);
});

test("a configuration that cannot start is reported by the command that needed it", async () => {
  project.write("reprise.json", `{ "permissions": { "lab": { "approvalMode": "sometimes" } } }`);
  expect(await run("1")).toMatchObject({ code: 2, stderr: expect.stringMatching(/^error: .*approvalMode/) });
});

test("serve takes over from a background owner, refuses a second serve, and drains on SIGTERM", async () => {
  await run("1");
  const { process: server, client } = await project.serve();
  expect(ownerPid()).toBe(server.child.pid);
  expect((await client.runs()).runs).toHaveLength(1);
  for (const command of [["serve", "--port", "0"], ["stop"]]) {
    expect(await reprise(command)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("already serves"),
    });
  }

  await client.submit({ code: `return mcp.lab.append({ key: "k", value: 1, delayMs: 500 })` });
  await until(() => lab.writes.length > 0);
  const { code, stderr } = await server.stop();
  expect(code).toBe(0);
  for (const line of stderr.trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("level");
  expect(JSON.parse((await reprise(["watch", "last"])).stdout)).toEqual({ length: 1 });
  expect(lab.writes).toHaveLength(1);

  expect((await reprise(["stop"])).stdout).toContain("Stopped");
  expect((await reprise(["stop"])).stdout).toContain("Nothing serves");
});

test("a background owner goes when its folder is deleted", async () => {
  await reprise(["runs"], { env: { REPRISE_IDLE_MS: "3600000" } });
  const { port } = JSON.parse(readFileSync(join(dataDir, "owner.json"), "utf8"));
  rmSync(dataDir, { recursive: true, maxRetries: 5 });
  const isRefused = (error: { cause?: { code?: string } }) => error.cause?.code === "ECONNREFUSED";
  await until(() => fetch(`http://127.0.0.1:${port}`).then(() => false, isRefused));
});

test("an export replays in a project with no servers", async () => {
  await using source = await serveInProcess(project);
  await run(`return mcp.lab.echo({ value: 1 })`);
  const { stdout: stdin } = await source.reprise(["export", "--all"]);
  await using bare = new Project();
  const { code, stdout } = await new CliRun(bare, ["replay", "-"], { stdin }).ended;
  expect(code).toBe(0);
  expect(stdout).toMatch(/matches its journal\n {2}Signed by another installation/);
});

test("two editors share an owner through `reprise mcp`, which brings it back if it dies", async () => {
  const [first, second] = await Promise.all(
    ["first", "second"].map(async (name) => {
      const client = new Client({ name, version: "1" });
      const server = {
        command: process.execPath,
        args: [LAUNCHER, "mcp"],
        cwd: project.path,
        env: project.env,
      };
      await client.connect(new StdioClientTransport(server));
      return client;
    }),
  );
  const execute = async (client: Client, code: string) =>
    (await client.callTool({ name: "execute", arguments: { code } })).structuredContent;
  const release = lab.hold("users");
  const held = execute(second, "return (await mcp.lab.users()).length");
  expect(await execute(first, "return 1")).toMatchObject({ result: 1 });
  await until(() => lab.calls.length > 0);
  await first.close();
  release();
  expect(await held).toMatchObject({ result: 4 });

  process.kill(ownerPid(), "SIGKILL");
  await ownerIsGone();
  expect(await execute(second, "return 2")).toMatchObject({ result: 2 });
  await second.close();
});

test("on a cold start, `reprise mcp` describes the servers as the last owner knew them", async () => {
  {
    await using cli = await serveInProcess(project);
    const admin = new GatewayClient({ url: cli.url, key: operatorKeyOf(dataDir, project.env) });
    await admin.request("PUT", "/v1/policy/servers/gated", { body: { approvalMode: "deny" } });
    await until(() => readServerNotes(dataDir).denied.includes("gated"));
  }
  const client = new Client({ name: "editor", version: "1" });
  const server = { command: process.execPath, args: [LAUNCHER, "mcp"], cwd: project.path, env: project.env };
  await client.connect(new StdioClientTransport(server));
  expect(client.getInstructions()).toMatch(/Servers: lab \(user, [^;]*\)\.$/);
  await client.callTool({ name: "execute", arguments: { code: "return 1" } });
  await client.close();
});
