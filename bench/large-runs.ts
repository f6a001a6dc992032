// How the engine's cost grows with the size of one run. Four times the work should take about four times as long.
import { viewOf } from "@reprise/contracts";
import { testEngine } from "../services/executor/src/run/fixtures/test-engine.ts";
import { programPlan, stepsPlan } from "../services/executor/src/sandbox/fixtures/plans.ts";

const SIZES = [2500, 10_000] as const;

const together = (each: string) => (n: number) =>
  programPlan(`await Promise.all(Array.from({ length: ${n} }, (_, i) => ${each}));`);
const repeated =
  (each: string, last = "") =>
  (n: number) =>
    programPlan(`for (let i = 0; i < ${n}; i++) ${each}; ${last}`);

const SHAPES = {
  "reads in a row": repeated("await mcp.s.read({ i })"),
  "reads together": together("mcp.s.read({ i })"),
  "writes together": together("mcp.s.write({ i })"),
  "timers together": together("new Promise((resolve) => setTimeout(resolve, i % 50))"),
  undos: repeated(`compensate({ tool: "s:write", args: { i } })`, "throw new Error();"),
  tasks: (n: number) =>
    stepsPlan(Array.from({ length: n }, (_, i) => ({ id: `t${i}`, run: "return mcp.s.read();" }))),
};

await using engine = await testEngine();
for (const [name, planOf] of Object.entries(SHAPES)) {
  const cpuMs: number[] = [];
  let ending = "";
  for (const size of SIZES) {
    const journal = await engine.planned(planOf(size));
    const before = process.cpuUsage();
    await engine.hold(journal).released;
    const { user, system } = process.cpuUsage(before);
    cpuMs.push(Math.round((user + system) / 1000));
    const { status, error } = viewOf(journal.state);
    ending = `${status} ${error?.message ?? ""}`;
  }
  const ratio = (cpuMs[1]! / cpuMs[0]!).toFixed(1);
  console.log(`${name}: ${SIZES.join(" and ")} take ${cpuMs.join(" and ")} ms of CPU, x${ratio}; ${ending}`);
}
