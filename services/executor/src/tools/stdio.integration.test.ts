import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempFolder, until } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import { build } from "esbuild";
import { it as base, describe, expect, vi } from "vitest";
import { freezeTime, openToolbox, valueOf } from "./fixtures/test-toolbox.ts";

const SCRIPT = join(import.meta.dirname, "fixtures/faulty-server.mjs");
const faulty = (env: object = {}, rest: object = {}) => ({
  command: process.execPath,
  args: [SCRIPT],
  env,
  ...rest,
});

function officialServer(name: string, ...args: string[]) {
  const script = join(packageRoot, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
  return { command: process.execPath, args: [script, ...args] };
}

const pidOf = (result: object) => (result as { value: { pid: number } }).value.pid;
const pidsIn = (file: string) => readFileSync(file, "utf8").trim().split("\n").map(Number);

/** In a container, nobody may collect an orphan that has ended. */
function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

const it = base.extend({
  open: ({ onTestFinished }, use) => use((config) => openToolbox(config, { onFinished: onTestFinished })),
  folder({ onTestFinished }, use) {
    const { path, remove } = tempFolder();
    onTestFinished(remove);
    return use(path);
  },
  PID_FILE: ({ folder }, use) => use(join(folder, "pids")),
});

describe.concurrent("the official servers", () => {
  it("writes and reads files, one of them larger than the SDK's stdio buffer", async ({ open, folder }) => {
    const { call, tool, toolbox } = await open({
      mcpServers: { files: { ...officialServer("filesystem", "."), cwd: folder } },
      permissions: { files: { approvalMode: "writes" } },
    });
    const path = join(folder, "é 陈.txt");
    const content = "é\n".repeat(2_000_000);

    expect(await tool("files:read_text_file")).toMatchObject({ effect: "read", verdict: "allow" });
    expect(await tool("files:write_file")).toMatchObject({
      effect: "write",
      declaresWrite: true,
      verdict: "ask",
    });
    expect(toolbox.checkArguments(await tool("files:write_file"), { path })).toContain(
      "input.content is missing",
    );
    expect(await call("files:write_file", { path, content })).toMatchObject({ kind: "value" });
    expect(readFileSync(path, "utf8") === content).toBe(true);
    const read = await call("files:read_text_file", { path });
    expect(JSON.stringify(read) === JSON.stringify(valueOf({ content }))).toBe(true);
    expect(await call("files:read_text_file", { path: join(folder, "none") })).toMatchObject({
      kind: "error",
      message: expect.stringContaining("ENOENT"),
    });
  });

  it("gets images, a question, a task and only the named environment from the everything server", async ({
    open,
  }) => {
    const all = { ...officialServer("everything", "stdio"), env: { NAMED: "yes" } };
    const { call, tool } = await open({ mcpServers: { all } });

    const image = await call("all:get-tiny-image");
    expect(image).toMatchObject({
      value: expect.arrayContaining([expect.objectContaining({ type: "image" })]),
    });

    const { value: env } = (await call("all:get-env")) as { value: Record<string, string> };
    expect(env.NAMED).toBe("yes");
    expect(process.env.VITEST).toBeDefined();
    expect(env.VITEST).toBeUndefined();

    await expect.poll(() => tool("all:trigger-elicitation-request"), { timeout: 60_000 }).toBeDefined();
    const asked = await call(
      "all:trigger-elicitation-request",
      {},
      { ask: async ({ schema }) => (schema?.properties ? { name: "Ana" } : undefined) },
    );
    expect(JSON.stringify(asked)).toContain("Ana");

    const ask = async () => ({ interpretation: "snake" });
    const report = await call("all:simulate-research-query", { topic: "python", ambiguous: true }, { ask });
    expect(report).toMatchObject({ value: expect.stringContaining("python (snake)") });
  });
});

describe.concurrent("a stdio server", () => {
  it("with a banner on stdout and a flood on stderr: it works", async ({ open }) => {
    const { call } = await open({ mcpServers: { noisy: faulty({ NOISY: 1 }) } });

    expect(await call("noisy:big", { bytes: 3 })).toEqual(valueOf("xxx"));
  });

  it("written for Windows: its arguments arrive intact", async ({ open }) => {
    const args = [String.raw`C:\My Files`, "a&b", '"quoted"', "", "%PATH%", "$HOME"];
    const { call } = await open({
      mcpServers: {
        wrapped: { command: "cmd", args: ["/c", process.execPath, SCRIPT, ...args] },
        oneLine: { command: `"${process.execPath}" "${SCRIPT}" 'two words'` },
      },
    });

    expect(await call("wrapped:about")).toMatchObject(valueOf({ args }));
    expect(await call("oneLine:about")).toMatchObject(valueOf({ args: ["two words"] }));
  });

  it("that fails its first start: the others work, its state is visible, and it comes back", async ({
    open,
    folder,
  }) => {
    const file = join(folder, "licence");
    const { call, server, logs } = await open({
      mcpServers: {
        good: faulty(),
        late: faulty({ NEEDS_FILE: file, API_TOKEN: "hunter2hunter2" }),
        none: { command: "no-such-command" },
        nowhere: faulty({}, { cwd: file }),
      },
    });

    expect(await call("good:big", { bytes: 1 })).toEqual(valueOf("x"));
    expect(await server("late")).toMatchObject({
      status: "down",
      problem: "It exited with code 2. Its last output: Cannot sign in with [secret]",
    });
    expect((await server("none"))?.problem).toBe('The command "no-such-command" was not found.');
    expect((await server("nowhere"))?.problem).toContain("does not exist");
    writeFileSync(file, "");
    await until(async () => (await server("late"))?.status === "up");
    expect(logs.join()).not.toContain("hunter2");
  });

  it("that exits in mid-call: the call is unknown, with its last output, and the next gets a new process", async ({
    open,
  }) => {
    const { call } = await open({ mcpServers: { s: faulty() } });
    const first = pidOf(await call("s:about"));

    expect(await call("s:crash")).toEqual({
      kind: "unknown",
      reason: "s: It exited with code 9. Its last output: out of memory",
    });
    expect(pidOf(await call("s:about"))).not.toBe(first);
    expect(await call("s:farewell")).toEqual(valueOf("bye"));
  });

  it("that hangs: start-up goes on, and it is given up and ended", async ({ open, PID_FILE }) => {
    const { server, close } = await open({
      mcpServers: {
        forever: faulty({ HANG: 1, PID_FILE }, { startTimeoutMs: 1_000_000 }),
        brief: faulty({ HANG: 1 }, { startTimeoutMs: 50 }),
      },
      catalogue: { waitMs: 0 },
    });

    expect(await server("forever")).toMatchObject({ status: "down", starting: true });
    await until(async () => (await server("brief"))?.problem?.includes("50 ms (startTimeoutMs)"));
    await expect.poll(() => pidsIn(PID_FILE), { timeout: 60_000 }).toHaveLength(1);
    await close();
    expect(pidsIn(PID_FILE).filter(isRunning)).toEqual([]);
  });

  it("that is slower than start-up: a lookup waits for its tools", async ({ open }) => {
    const { tool } = await open({ mcpServers: { s: faulty() }, catalogue: { waitMs: 0 } });

    expect((await tool("s:about")).id).toBe("s:about");
  });

  it("with a result over the limit: only that call fails", async ({ open }) => {
    const { call } = await open({ mcpServers: { s: faulty() }, limits: { valueBytes: 1000 } });
    const held = call("s:hold");

    expect(await call("s:big", { bytes: 6_000_000 })).toMatchObject({ kind: "error", limit: "valueBytes" });
    await call("s:release");
    expect(await held).toEqual(valueOf("released"));
  });

  it("whose question names no call: it waits until it can only be one run's", async ({ open }) => {
    const { call } = await open({ mcpServers: { s: faulty() } });
    const askedRuns: string[] = [];
    const from = (run: string) => ({ run, ask: async () => (askedRuns.push(run), { colour: "red" }) });

    const held = call("s:hold", {}, from("b"));
    const asking = call("s:ask", {}, from("a"));
    const alsoHeld = call("s:hold", {}, from("c"));
    await call("s:about", {}, from("d"));
    expect(askedRuns).toEqual([]);
    await call("s:release", {}, from("d"));

    expect(await Promise.all([held, alsoHeld])).toEqual([valueOf("released"), valueOf("released")]);
    expect(await asking).toEqual(valueOf({ action: "accept", content: { colour: "red" } }));
    expect(askedRuns).toEqual(["a"]);
  });

  it("that asks for two runs at once: one is cancelled, and neither sees the other's", async ({ open }) => {
    const { call } = await open({ mcpServers: { s: faulty() } });
    const ask = (run: string) =>
      call("s:ask", { message: run }, { run, ask: async ({ question }) => ({ question }) });

    expect(await Promise.all([ask("a"), ask("b")])).toEqual([
      valueOf({ action: "accept", content: { question: 'The server "s" asks: a' } }),
      valueOf({ action: "cancel" }),
    ]);
  });

  it("that may still work on another run's cancelled call: its question is shown to nobody", async ({
    open,
  }) => {
    const { call } = await open({ mcpServers: { s: faulty() } });
    const cancel = new AbortController();
    const held = call("s:hold", {}, { run: "a", signal: cancel.signal });
    await call("s:about");
    cancel.abort();
    await held;

    expect(await call("s:ask", {}, { run: "b", ask: async () => ({}) })).toEqual(
      valueOf({ action: "cancel" }),
    );
  });

  it("that is stateful: each run has its own process, which is never replaced", async ({ open }) => {
    const { call, toolbox } = await open({ mcpServers: { s: faulty({}, { stateful: true }) } });
    const [a, b] = [
      pidOf(await call("s:about", {}, { run: "a" })),
      pidOf(await call("s:about", {}, { run: "b" })),
    ];

    expect(a).not.toBe(b);
    expect(pidOf(await call("s:about", {}, { run: "a", continuesSession: true }))).toBe(a);
    await toolbox.endRun({ tenant: "default", run: "a" });
    expect(isRunning(a)).toBe(false);
    await call("s:crash", {}, { run: "b", continuesSession: true });
    expect(await call("s:about", {}, { run: "b", continuesSession: true })).toMatchObject({
      kind: "error",
      message: expect.stringContaining("was lost"),
    });
  });
});

describe.concurrent("a wrapper that starts a grandchild", () => {
  it("leaves no process after reconnections and a shutdown", async ({ open, PID_FILE }) => {
    const reconnections = process.env.LONG ? 50 : 3;
    const { call, close } = await open({ mcpServers: { s: faulty({ GRANDCHILD: 1, PID_FILE }) } });

    for (let n = 0; n < reconnections; n += 1) {
      await call("s:crash");
      expect(await call("s:big", { bytes: 1 })).toEqual(valueOf("x"));
    }
    await close();

    expect(pidsIn(PID_FILE)).toHaveLength(2 * (reconnections + 1));
    expect(pidsIn(PID_FILE).filter(isRunning)).toEqual([]);
  });

  it("leaves no process that ignores SIGTERM, even when Reprise is killed", async ({
    PID_FILE,
    onTestFinished,
  }) => {
    // Beside node_modules, where its imports resolve.
    const outfile = join(packageRoot, ".nx", `upstream-host-${process.pid}.mjs`);
    onTestFinished(() => rmSync(outfile, { force: true }));
    await build({
      entryPoints: [join(import.meta.dirname, "fixtures/upstream-host.ts")],
      outfile,
      bundle: true,
      packages: "external",
      format: "esm",
      platform: "node",
    });
    const host = spawn(
      process.execPath,
      [outfile, JSON.stringify(faulty({ GRANDCHILD: "ignores SIGTERM", PID_FILE }))],
      {
        stdio: ["ignore", "pipe", "inherit"],
      },
    );
    onTestFinished(() => void host.kill("SIGKILL"));
    expect(String(await once(host.stdout, "data"))).toBe("up\n");
    expect(pidsIn(PID_FILE).filter(isRunning)).toHaveLength(2);

    host.kill("SIGKILL");

    await until(() => !pidsIn(PID_FILE).some(isRunning));
  });
});

// These depend on the clock, so they run alone.
describe("a stdio server", () => {
  it("that keeps failing: calls do not start it again and again", async ({ folder, PID_FILE }) => {
    const env = { NEEDS_FILE: join(folder, "licence"), PID_FILE };
    writeFileSync(env.NEEDS_FILE, "");
    const { call } = await openToolbox({ mcpServers: { s: faulty(env) } });
    rmSync(env.NEEDS_FILE);
    await call("s:crash");

    for (let n = 0; n < 50; n += 1) expect(await call("s:about")).toMatchObject({ kind: "unsent" });

    expect(pidsIn(env.PID_FILE).length).toBeLessThan(12);
  });

  it("that stops answering: it is replaced", async () => {
    const { call } = await openToolbox({ mcpServers: { s: faulty() } });
    const stuck = pidOf(await call("s:about"));
    freezeTime();
    const frozen = call("s:freeze");
    await new Promise(setImmediate);

    // The call's time-out, and then the listing's.
    await vi.advanceTimersByTimeAsync(121_000);
    vi.useRealTimers();

    expect(await frozen).toMatchObject({ kind: "unknown" });
    expect(pidOf(await call("s:about"))).not.toBe(stuck);
    await until(() => !isRunning(stuck));
  });
});
