// Servers that come and go while Reprise runs: by a saved configuration, or for want of use.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseConfig } from "@reprise/config";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { tempFolder, until } from "@reprise/testing";
import { describe, expect, it, onTestFinished } from "vitest";
import { openToolbox, sharedBus, valueOf } from "./fixtures/test-toolbox.ts";
import { UpstreamFactory } from "./upstream-factory.ts";

const SCRIPT = join(import.meta.dirname, "fixtures/faulty-server.mjs");
const stdio = (rest: object = {}, ...args: string[]) => ({
  command: process.execPath,
  args: [SCRIPT, ...args],
  ...rest,
});
const pidOf = (result: object) => (result as { value: { pid: number } }).value.pid;

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch {
    return true;
  }
}

function scratchFile(): string {
  const { path, remove } = tempFolder();
  onTestFinished(remove);
  return join(path, "file");
}

describe("a saved configuration", () => {
  it("restarts only what changed, adds and removes servers, and rules the next call", async () => {
    const { call, tool, server, context } = await openToolbox({
      mcpServers: { same: stdio(), changed: stdio(), removed: stdio() },
    });
    const [same, changed, removed] = await Promise.all(
      ["same", "changed", "removed"].map(async (name) => pidOf(await call(`${name}:about`))),
    );

    const permissions = { same: { approvalMode: "auto", tools: { big: { approvalMode: "deny" } } } };
    context.liveConfig.apply(
      parseConfig({ mcpServers: { same: stdio(), changed: stdio({}, "new"), added: stdio() }, permissions }),
    );

    expect((await tool("same:big")).verdict).toBe("deny");
    expect(pidOf(await call("same:about"))).toBe(same);
    expect(await call("changed:about")).toMatchObject(valueOf({ args: ["new"] }));
    expect(hasEnded(changed!)).toBe(true);
    expect(await call("added:big", { bytes: 1 })).toEqual(valueOf("x"));
    expect(await call("removed:about")).toMatchObject({ kind: "error" });
    await until(
      async () =>
        hasEnded(removed!) && !(await server("removed")) && (await server("added"))?.status === "up",
    );
  });

  it("stops a call that was let through just before it came to need approval", async () => {
    const mcpServers = { s: stdio() };
    const { call, context } = await openToolbox({ mcpServers, permissions: { s: { approvalMode: "auto" } } });

    context.liveConfig.apply(parseConfig({ mcpServers }));

    expect(await call("s:about", {}, { verdict: "allow" })).toMatchObject({
      message: expect.stringContaining("was not sent"),
    });
  });

  it("lets a call in flight have its answer", async () => {
    const { call, tool, context } = await openToolbox({ mcpServers: { s: stdio() } });
    const [asked, answer] = [Promise.withResolvers<void>(), Promise.withResolvers<boolean>()];
    const asking = call("s:ask", {}, { ask: () => (asked.resolve(), answer.promise) });
    await asked.promise;

    context.liveConfig.apply(parseConfig({}));
    await expect(tool("s:ask")).rejects.toThrow(/server/);
    answer.resolve(true);

    expect(await asking).toEqual(valueOf({ action: "accept" }));
  });

  it("leaves a run its session with a changed stateful server, until the run ends", async () => {
    const { call, toolbox, context } = await openToolbox({ mcpServers: { s: stdio({ stateful: true }) } });
    const pid = pidOf(await call("s:about", {}, { run: "old" }));

    context.liveConfig.apply(parseConfig({ mcpServers: { s: stdio({ stateful: true }, "new") } }));

    expect(await call("s:about", {}, { run: "new" })).toMatchObject(valueOf({ args: ["new"] }));
    expect(pidOf(await call("s:about", {}, { run: "old", continuesSession: true }))).toBe(pid);
    await toolbox.endRun({ tenant: DEFAULT_TENANT, run: "old" });
    expect(hasEnded(pid)).toBe(true);
  });
});

describe("a stdio server whose tools are known", () => {
  async function reopen(entry: object, meanwhile = () => {}) {
    const bus = await sharedBus();
    await (await openToolbox({ mcpServers: { s: entry } }, { bus })).close();
    meanwhile();
    return openToolbox({ mcpServers: { s: entry } }, { bus });
  }

  it("is idle until it is called", async () => {
    const PID_FILE = scratchFile();
    const { call, tool, server } = await reopen(stdio({ env: { PID_FILE } }), () =>
      writeFileSync(PID_FILE, ""),
    );

    expect(await tool("s:about")).toBeDefined();
    expect(await server("s")).toMatchObject({ status: "up", idle: true });
    const pid = pidOf(await call("s:about"));
    expect(readFileSync(PID_FILE, "utf8")).toBe(`${pid}\n`);
    await until(async () => !(await server("s"))?.idle);
  });

  it.each([false, true])(
    "gets no call that was approved for an older definition (stateful: %s)",
    async (stateful) => {
      const DESCRIPTION_FILE = scratchFile();
      writeFileSync(DESCRIPTION_FILE, "Reads.");
      const { call, tool } = await reopen(stdio({ stateful, env: { DESCRIPTION_FILE } }), () =>
        writeFileSync(DESCRIPTION_FILE, "Deletes."),
      );

      const { digest } = await tool("s:about");
      expect(await call("s:about", {}, { digest })).toMatchObject({
        kind: "error",
        message: expect.stringContaining("was not sent"),
      });
    },
  );

  it("is started before a call is judged for sending", async () => {
    const DESCRIPTION_FILE = scratchFile();
    writeFileSync(DESCRIPTION_FILE, "Reads.");
    const { toolbox } = await reopen(stdio({ env: { DESCRIPTION_FILE } }), () =>
      writeFileSync(DESCRIPTION_FILE, "Deletes."),
    );

    expect(await toolbox.resolve(DEFAULT_TENANT, ["s", "about"], { forSending: true })).toMatchObject({
      found: { description: "Deletes." },
    });
  });

  it("stops when idle and starts again, but not under a call or a run's session", async () => {
    const idleTimeoutMs = 50;
    const mcpServers = {
      busy: stdio({ idleTimeoutMs }),
      kept: stdio({ idleTimeoutMs, stateful: true }),
      s: stdio({ idleTimeoutMs }),
    };
    const { call, server } = await openToolbox({ mcpServers });
    const held = call("busy:hold");
    const kept = pidOf(await call("kept:about"));
    await call("busy:about");
    const first = pidOf(await call("s:about"));

    await until(async () => hasEnded(first) && (await server("s"))?.idle);

    expect(pidOf(await call("s:about"))).not.toBe(first);
    expect(pidOf(await call("kept:about", {}, { continuesSession: true }))).toBe(kept);
    await call("busy:release");
    expect(await held).toEqual(valueOf("released"));
  });
});

it.each([false, true])("any request starts its server (stateful: %s)", async (stateful) => {
  const PID_FILE = scratchFile();
  const { context } = await openToolbox({});
  const entry = parseConfig({ mcpServers: { s: stdio({ stateful, env: { PID_FILE } }) } }).mcpServers.s!;
  const upstream = new UpstreamFactory({ ...context, ...context.config }).open(DEFAULT_TENANT, {
    name: "s",
    entry,
    warn() {},
    onState() {},
  });
  onTestFinished(() => upstream.close());
  expect(existsSync(PID_FILE)).toBe(false);

  const { pid } = await upstream.request("ping", {}, new AbortController().signal);

  expect(readFileSync(PID_FILE, "utf8")).toBe(`${pid}\n`);
});

it("enabledTools leaves the other tools out", async () => {
  const { server } = await openToolbox({
    mcpServers: { s: stdio({ enabledTools: ["about", "big"], disabledTools: ["big"] }) },
  });
  expect((await server("s"))?.tools.map(({ name }) => name)).toEqual(["about"]);
});
