import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { DEFAULT_LIMITS } from "@reprise/contracts";
import { until } from "@reprise/testing";
import { builtFile } from "@reprise/util/package-files";
import { expect, onTestFinished, test, vi } from "vitest";
import { sandboxCommand } from "../confinement/command.ts";
import { value } from "../fixtures/driver.ts";
import { isAlive, watchedSandbox } from "../fixtures/watched.ts";
import { SandboxLostError } from "../index.ts";

const SPINS_AFTER_A_CALL = `await mcp.s.t(); for (;;);`;
const AMPLE_CPU = { limits: { cpuMs: 600_000 } };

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

test("idle processes are ended, but for one of the default zone", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const { start, valueOf, pids } = watchedSandbox();
  await valueOf(``);
  const busy = await start(`return await mcp.s.t();`, { timeZone: "Asia/Tokyo" });
  expect(await valueOf(`return new Date(0).getHours();`, { timeZone: "Etc/GMT-1" })).toBe(1);
  vi.advanceTimersByTime(60_000);
  await until(() => !isAlive(pids[2]!));
  expect(pids.map(isAlive)).toEqual([true, true, false]);
  expect((await busy.answer("1", 1)).outcome).toEqual(value(1));
});

test("the process ends when its executor's pipe closes, even in an endless loop", async () => {
  const { args } = sandboxCommand({
    confines: false,
    module: builtFile("isolates.js"),
    timeZone: "UTC",
    usualMemoryMb: 128,
  });
  const child = spawn(process.execPath, args);
  onTestFinished(() => void child.kill("SIGKILL"));
  const plan = { kind: "program", nodes: [], tasks: [], code: { text: "() => { for (;;); }", mappings: "" } };
  child.stdin.write(`open 1 ${JSON.stringify({ cpuMs: 600_000, memoryMb: 128 })}\n`);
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
