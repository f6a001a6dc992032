import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { DEFAULT_LIMITS } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { builtFile } from "@reprise/util/package-files";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { driverOf, value } from "../fixtures/driver.ts";
import { createSandbox, SandboxLostError } from "../index.ts";

const SPINS_AFTER_A_CALL = `await mcp.s.t(); for (;;);`;
const AMPLE_CPU = { limits: { cpuMs: 600_000 } };

function watchedSandbox(config?) {
  const pids: number[] = [];
  const write = (line: string) => {
    const { sandboxPid, isDedicated } = JSON.parse(line);
    if (isDedicated !== undefined) pids.push(sandboxPid);
  };
  const sandbox = createSandbox({ logger: pino({ level: "debug" }, { write }), config });
  onTestFinished(() => sandbox.close());
  return { ...driverOf(sandbox), sandbox, pids };
}

function isAlive(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("a killed process loses its guests, blames none, and is replaced", async () => {
  const { start, valueOf, pids } = watchedSandbox();
  const [busy, idle] = [await start(SPINS_AFTER_A_CALL, AMPLE_CPU), await start(`await mcp.s.t();`)];
  const turn = busy.answer("1", null);
  process.kill(pids[0]!, "SIGKILL");
  await expect(turn).rejects.toThrow(SandboxLostError);
  await expect(idle.answer("1", null)).rejects.toThrow(SandboxLostError);
  expect([await valueOf(`return 1;`), await valueOf(`return 2;`), pids.length]).toEqual([1, 2, 2]);
});

test("after a crash each suspect runs alone, and only one that crashes again is blamed", async () => {
  const { start, pids } = watchedSandbox();
  const begin = (seed: string, body: string) => start(body, { ...AMPLE_CPU, seed });
  const together = [await begin("culprit", SPINS_AFTER_A_CALL), await begin("bystander", SPINS_AFTER_A_CALL)];
  const turns = together.map(({ answer }) => expect(answer("1", null)).rejects.toThrow(SandboxLostError));
  process.kill(pids[0]!, "SIGABRT");
  await Promise.all(turns);

  const [culprit, bystander] = [
    await begin("culprit", SPINS_AFTER_A_CALL),
    await begin("bystander", `return await mcp.s.t();`),
  ];
  const again = culprit.answer("1", null);
  process.kill(pids[1]!, "SIGABRT");
  expect((await again).fatal?.name).toBe("LimitError");
  expect((await bystander.answer("1", 1)).outcome).toEqual(value(1));
  bystander.guest.close();
  await until(() => !isAlive(pids[2]!));
});

test.each([
  `const all = new Map(); for (let i = 0; ; i++) all.set(i, { i });`,
  `"x".repeat(2 ** 27).split("");`,
])("memory that V8 itself gives up on ends as a LimitError: %s", async (body) => {
  const { turnOf, valueOf } = watchedSandbox();
  const attempt = () => turnOf(body, { limits: { memoryMb: 16, cpuMs: 600_000 } });
  const { fatal } = await attempt().catch(attempt);
  expect(fatal?.message).toContain("limits.memoryMb");
  expect(await valueOf(`return 1;`, { seed: "another" })).toBe(1);
});

test.runIf(process.platform === "linux")("the process inherits no environment", async () => {
  const { valueOf, pids } = watchedSandbox();
  await valueOf(``);
  expect(readFileSync(`/proc/${pids[0]}/environ`, "utf8")).toBe("TZ=UTC\0LC_ALL=en_US.UTF-8\0");
});

test.runIf(process.platform === "linux")(
  "what is started ahead of time has the configured zone and memory",
  async () => {
    const limits = { ...DEFAULT_LIMITS, memoryMb: 48 };
    const { valueOf, pids } = watchedSandbox({ limits, timeZone: "Asia/Tokyo" });
    expect(await valueOf(`return new Date(0).getHours();`, { limits, timeZone: "Asia/Tokyo" })).toBe(9);
    expect(pids.map((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").at(-2))).toEqual([
      "48",
    ]);
  },
);

test("few processes are kept for zones that no run is using", async () => {
  const { start, valueOf, pids } = watchedSandbox();
  const busy = await start(`return await mcp.s.t();`, { timeZone: "Asia/Tokyo" });
  for (const hours of [1, 2, 3, 4, 5])
    expect(await valueOf(`return new Date(0).getHours();`, { timeZone: `Etc/GMT-${hours}` })).toBe(hours);
  await until(() => !isAlive(pids[2]!));
  expect(pids.filter(isAlive)).toEqual(pids.toSpliced(2, 1));
  expect((await busy.answer("1", 1)).outcome).toEqual(value(1));
});

test("the process ends when its executor's pipe closes, even in an endless loop", async () => {
  const child = spawn(process.execPath, ["--no-node-snapshot", builtFile("sandbox.js"), "128"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const plan = { kind: "program", nodes: [], tasks: [], code: { text: "() => { for (;;); }", mappings: "" } };
  child.stdin.write(`open 1 ${JSON.stringify({ tenant: "acme", cpuMs: 600_000, memoryMb: 128 })}\n`);
  child.stdin.write(
    `step 1 ${JSON.stringify({ kind: "start", now: 0, behaviors: {}, plan, seed: [1, 2, 3, 4] })}\n`,
  );
  let notices = "";
  child.stdout.on("data", (chunk) => (notices += chunk));
  await until(() => /^alive/m.test(notices));
  child.stdin.destroy();
  expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
});

test("closing the sandbox ends its process and its guests", async () => {
  const { start, sandbox, pids } = watchedSandbox();
  const turn = expect((await start(SPINS_AFTER_A_CALL, AMPLE_CPU)).answer("1", null)).rejects.toThrow(
    "closed",
  );
  await sandbox.close();
  await turn;
  expect(isAlive(pids[0]!)).toBe(false);
  await expect(start(``)).rejects.toThrow("closed");
});
