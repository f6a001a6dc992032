import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { watchedSandbox } from "../fixtures/watched.ts";
import { CAN_CONFINE, sandboxCommand } from "./command.ts";

/** Stands in for an executor. */
const PARENT = `const { args, env } = JSON.parse(process.argv[1]);
  require("node:child_process").spawn(process.execPath, args, { env, stdio: "inherit" });`;

async function setUpTargets() {
  const folder = mkdtempSync(join(tmpdir(), "reprise-"));
  const [file, unixPath] = [join(folder, "secret"), join(folder, "socket")];
  writeFileSync(file, "secret");
  const tcp = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  const unix = createServer((socket) => socket.destroy()).listen(unixPath);
  const udp = createSocket("udp4").bind(0, "127.0.0.1");
  await Promise.all([tcp, unix, udp].map((server) => once(server, "listening")));
  onTestFinished(() => {
    for (const server of [tcp, unix, udp]) server.close();
    rmSync(folder, { recursive: true });
  });
  return { file, unixPath, tcpPort: tcp.address().port, udpPort: udp.address().port };
}

async function runStandIn({ confines }) {
  const module = join(import.meta.dirname, "../fixtures/escaped.mjs");
  const command = sandboxCommand({ confines, module, timeZone: "UTC", usualMemoryMb: 128 });
  const parent = spawn(process.execPath, ["-e", PARENT, JSON.stringify(command)], {
    env: { SECRET: "secret" },
    stdio: ["pipe", "pipe", "inherit"],
    detached: true,
  });
  // Its group holds the stand-in too.
  let isOutputOpen = true;
  const closed = once(parent, "close").then(() => (isOutputOpen = false));
  onTestFinished(() => void (isOutputOpen && process.kill(-parent.pid, "SIGKILL")));
  parent.stdin.write(JSON.stringify(await setUpTargets()));
  const lines = createInterface(parent.stdout)[Symbol.asyncIterator]();
  const claimed = JSON.parse((await lines.next()).value.replace("ready 0 ", ""));
  const { worked, env } = JSON.parse((await lines.next()).value);
  const attempts = Object.keys(worked);
  return { parent, closed, claimed, env, attempts, worked: attempts.filter((name) => worked[name]) };
}

describe.runIf(CAN_CONFINE)("on Linux", () => {
  test("a stand-in that is not confined reaches the file, the sockets and its parent", async () => {
    const { attempts, worked, claimed } = await runStandIn({ confines: false });
    expect(attempts).toHaveLength(14);
    expect(worked).toEqual(attempts);
    expect(claimed.reaches).toEqual(["files", "the network", "other processes"]);
  });

  test("started as a sandbox is, it reaches none, has no secret, and dies with its parent", async () => {
    const { worked, claimed, env, parent, closed } = await runStandIn({ confines: true });
    expect(worked).toEqual([]);
    expect(claimed).toEqual({ mechanisms: expect.arrayContaining(["seccomp"]), reaches: [] });
    expect(env).toEqual({ TZ: "UTC", LC_ALL: "en_US.UTF-8" });
    parent.kill("SIGKILL");
    // The output closes only when the stand-in, which shares it, has ended too.
    await closed;
  });

  test("confinement is the default, and the log says so once", async () => {
    const { sandbox, valueOf, lines } = watchedSandbox();
    expect([await valueOf("return 1;"), await valueOf("return 2;", { tenant: "other" })]).toEqual([1, 2]);
    expect((await sandbox.confinement()).reaches).toEqual([]);
    expect(lines.filter(({ msg }) => msg.includes("are confined by seccomp"))).toHaveLength(1);
  });

  test("a process that cannot start confined is started without, and the log warns", async () => {
    const { sandbox, lines } = watchedSandbox({}, "needs-files.mjs");
    expect((await sandbox.confinement()).mechanisms).toEqual([]);
    expect(lines.at(-1)).toMatchObject({ level: 40, msg: expect.stringContaining("not confined") });
  });

  test("unless confinement is required", async () => {
    const { sandbox, start } = watchedSandbox({ sandbox: { confinement: "required" } }, "needs-files.mjs");
    await expect(sandbox.confinement()).rejects.toThrow("does not start");
    await expect(start("")).rejects.toThrow("The sandbox process ended");
  });
});

test("where confinement is required, a process that is only partly confined is given no program", async () => {
  const { sandbox, start } = watchedSandbox({ sandbox: { confinement: "required" } }, "landlock-only.mjs");
  await expect(start("")).rejects.toThrow('sandbox.confinement is "required"');
  await expect(sandbox.confinement()).rejects.toThrow("confined only by Landlock");
});
