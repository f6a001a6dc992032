import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import { build } from "esbuild";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { freezeTime, openToolbox, scratch, valueOf } from "./fixtures/harness.ts";

const SCRIPT = join(import.meta.dirname, "fixtures/unruly-server.mjs");
const unruly = (env: object = {}, rest: object = {}) => ({
  command: process.execPath,
  args: [SCRIPT],
  env,
  ...rest,
});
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

describe("a stdio server", () => {
  it("with a banner on stdout and a flood on stderr: it works", async () => {
    const { call } = await openToolbox({ mcpServers: { noisy: unruly({ NOISY: 1 }) } });

    expect(await call("noisy:big", { bytes: 3 })).toEqual(valueOf("xxx"));
  });

  it("written for Windows: its arguments arrive intact", async () => {
    const args = [String.raw`C:\My Files`, "a&b", '"quoted"', "", "%PATH%", "$HOME"];
    const { call } = await openToolbox({
      mcpServers: {
        wrapped: { command: "cmd", args: ["/c", process.execPath, SCRIPT, ...args] },
        oneLine: { command: `"${process.execPath}" "${SCRIPT}" 'two words'` },
      },
    });

    expect(await call("wrapped:about")).toMatchObject(valueOf({ args }));
    expect(await call("oneLine:about")).toMatchObject(valueOf({ args: ["two words"] }));
  });

  it("that fails its first start: the others work, its state is visible, and it comes back", async () => {
    const file = join(scratch(), "licence");
    const { call, server, logs } = await openToolbox({
      mcpServers: {
        good: unruly(),
        late: unruly({ NEEDS_FILE: file, API_TOKEN: "hunter2hunter2" }),
        none: { command: "no-such-command" },
        nowhere: unruly({}, { cwd: file }),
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

  it("that exits in mid-call: the call is unknown, with its last output, and the next gets a new process", async () => {
    const { call } = await openToolbox({ mcpServers: { s: unruly() } });
    const first = pidOf(await call("s:about"));

    expect(await call("s:crash")).toEqual({
      kind: "unknown",
      reason: "s: It exited with code 9. Its last output: out of memory",
    });
    expect(pidOf(await call("s:about"))).not.toBe(first);
    expect(await call("s:farewell")).toEqual(valueOf("bye"));
  });

  it("that keeps failing: calls do not start it again and again", async () => {
    const folder = scratch();
    const env = { NEEDS_FILE: join(folder, "licence"), PID_FILE: join(folder, "pids") };
    writeFileSync(env.NEEDS_FILE, "");
    const { call } = await openToolbox({ mcpServers: { s: unruly(env) } });
    rmSync(env.NEEDS_FILE);
    await call("s:crash");

    for (let n = 0; n < 50; n += 1) expect(await call("s:about")).toMatchObject({ kind: "unsent" });

    expect(pidsIn(env.PID_FILE).length).toBeLessThan(12);
  });

  it("that hangs: start-up goes on, and it is given up and ended", async () => {
    const PID_FILE = join(scratch(), "pids");
    const { server, close } = await openToolbox({
      mcpServers: {
        forever: unruly({ HANG: 1, PID_FILE }, { startTimeoutMs: 1_000_000 }),
        brief: unruly({ HANG: 1 }, { startTimeoutMs: 50 }),
      },
      catalogue: { waitMs: 0 },
    });

    expect(await server("forever")).toMatchObject({ status: "down", starting: true });
    await until(async () => (await server("brief"))?.problem?.includes("50 ms (startTimeoutMs)"));
    await expect.poll(() => pidsIn(PID_FILE), { timeout: 60_000 }).toHaveLength(1);
    await close();
    expect(pidsIn(PID_FILE).filter(isRunning)).toEqual([]);
  });

  it("that is slower than start-up: a lookup waits for its tools", async () => {
    const { tool } = await openToolbox({ mcpServers: { s: unruly() }, catalogue: { waitMs: 0 } });

    expect((await tool("s:about")).id).toBe("s:about");
  });

  it("that stops answering: it is replaced", async () => {
    const { call } = await openToolbox({ mcpServers: { s: unruly() } });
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

  it("with a result over the limit: only that call fails", async () => {
    const { call } = await openToolbox({ mcpServers: { s: unruly() }, limits: { valueBytes: 1000 } });
    const held = call("s:hold");

    expect(await call("s:big", { bytes: 6_000_000 })).toMatchObject({ kind: "error", limit: "valueBytes" });
    await call("s:release");
    expect(await held).toEqual(valueOf("released"));
  });

  it("whose question names no call: it moves on when the call that held it ends", async () => {
    const { call } = await openToolbox({ mcpServers: { s: unruly() } });
    const wronglyAsked = Promise.withResolvers<void>();

    const asking = call("s:ask", {}, { ask: async () => ({ colour: "red" }) });
    const held = call("s:hold", {}, { ask: () => (wronglyAsked.resolve(), new Promise(() => {})) });
    await wronglyAsked.promise;
    await call("s:release");

    expect(await held).toEqual(valueOf("released"));
    expect(await asking).toEqual(valueOf({ action: "accept", content: { colour: "red" } }));
  });

  it("that is stateful: each run has its own process, which is never replaced", async () => {
    const { call, toolbox } = await openToolbox({ mcpServers: { s: unruly({}, { stateful: true }) } });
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

describe("a wrapper that starts a grandchild", () => {
  it("leaves no process after 50 reconnections and a shutdown", async () => {
    const PID_FILE = join(scratch(), "pids");
    const { call, close } = await openToolbox({ mcpServers: { s: unruly({ STUBBORN: 1, PID_FILE }) } });

    for (let n = 0; n < 50; n += 1) {
      await call("s:crash");
      expect(await call("s:big", { bytes: 1 })).toEqual(valueOf("x"));
    }
    await close();

    expect(pidsIn(PID_FILE)).toHaveLength(102);
    expect(pidsIn(PID_FILE).filter(isRunning)).toEqual([]);
  });

  it("leaves no process that ignores SIGTERM, even when Reprise is killed", async () => {
    const PID_FILE = join(scratch(), "pids");
    // Beside node_modules, where its imports resolve.
    const outfile = join(packageRoot, ".nx", `doomed-host-${process.pid}.mjs`);
    onTestFinished(() => rmSync(outfile, { force: true }));
    await build({
      entryPoints: [join(import.meta.dirname, "fixtures/doomed-host.ts")],
      outfile,
      bundle: true,
      packages: "external",
      format: "esm",
      platform: "node",
    });
    const host = spawn(process.execPath, [outfile, JSON.stringify(unruly({ STUBBORN: "very", PID_FILE }))], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void host.kill("SIGKILL"));
    expect(String(await once(host.stdout, "data"))).toBe("up\n");
    expect(pidsIn(PID_FILE).filter(isRunning)).toHaveLength(2);

    host.kill("SIGKILL");

    await until(() => !pidsIn(PID_FILE).some(isRunning));
  });
});
