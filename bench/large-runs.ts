// Whether a call costs more in a large run than in a small one. Ten runs of 1,000 are set against one of 10,000.
// Usage: npm run bench -- large-runs [--only whole|engine]
import { parseArgs } from "node:util";
import type { Plan, RunView } from "@reprise/contracts";
import { viewOf } from "@reprise/run";
import { startNats } from "@reprise/testing";
import { programPlan, stepsPlan } from "../libs/sandbox/src/fixtures/plans.ts";
import { testEngine } from "../services/executor/src/run/fixtures/test-engine.ts";
import { startSystem } from "../tests/support/system.ts";
import { pick } from "./support/pick.ts";
import { childrenCpuMs } from "./support/process-tree.ts";
import { threeDigits, timed } from "./support/statistics.ts";

const SMALL = 1000;
const LARGE = 10_000;

const together = (each: string) => (n: number) =>
  programPlan(`await Promise.all(Array.from({ length: ${n} }, (_, i) => ${each}));`);
const repeated =
  (each: string, last = "") =>
  (n: number) =>
    programPlan(`for (let i = 0; i < ${n}; i++) ${each}; ${last}`);

const SHAPES: Record<string, (n: number) => Plan> = {
  "reads in a row": repeated("await mcp.s.read({ i })"),
  "reads together": together("mcp.s.read({ i })"),
  "writes together": together("mcp.s.write({ i })"),
  "timers together": together("new Promise((resolve) => setTimeout(resolve, i % 50))"),
  undos: repeated(`compensate({ tool: "s:write", args: { i } })`, "throw new Error('undo');"),
  tasks: (n) =>
    stepsPlan(Array.from({ length: n }, (_, i) => ({ id: `t${i}`, run: "return mcp.s.read();" }))),
};

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000 + childrenCpuMs();
}

type Run = (calls: number) => Promise<RunView>;

async function costOfCall(run: Run, calls: number): Promise<{ ms: number; cpuMs: number }> {
  const before = cpuMs();
  const ms = await timed(async () => {
    for (let made = 0; made < LARGE; made += calls) {
      const { status, error } = await run(calls);
      if (status !== "completed" && error?.message !== "undo")
        throw new Error(`${status}: ${error?.message}`);
    }
  });
  return { ms: ms / LARGE, cpuMs: (cpuMs() - before) / LARGE };
}

async function compare(what: string, run: Run): Promise<object> {
  await run(SMALL);
  const [small, large] = [await costOfCall(run, SMALL), await costOfCall(run, LARGE)];
  return {
    what,
    "ms a call, of 1,000": threeDigits(small.ms),
    "of 10,000": threeDigits(large.ms),
    growth: threeDigits(large.ms / small.ms),
    "growth in CPU time": threeDigits(large.cpuMs / small.cpuMs),
  };
}

/** Through the gateway, with an MCP server over HTTP. */
async function whole(): Promise<object[]> {
  await using held = new AsyncDisposableStack();
  const nats = held.adopt(await startNats(), (server) => server.stop());
  const code = `for (let i = 0; i < args.calls; i++) await mcp.lab.set({ key: "k", value: i });`;
  const rows = [];
  for (const [log, natsUrl] of Object.entries({ embedded: undefined, JetStream: nats.url })) {
    await using system = await startSystem({ natsUrl });
    const run: Run = async (calls) => {
      let view = await system.run(code, { args: { calls } });
      while (view.status === "running") view = await system.client.run(view.id, { waitMs: 60_000 });
      return view;
    };
    rows.push(await compare(`writes in a row, ${log}`, run));
  }
  return rows;
}

/** The executor's loop and the sandbox, with a log in memory and tools that answer at once. */
async function engine(): Promise<object[]> {
  await using alone = await testEngine();
  const rows = [];
  for (const [shape, planOf] of Object.entries(SHAPES)) {
    const run: Run = async (calls) => {
      const journal = await alone.planned(planOf(calls));
      await alone.hold(journal).released;
      const made = journal.events.filter(({ type }) => type === "call.settled" || type === "timer.fired");
      if (made.length < calls) throw new Error(`${shape}: only ${made.length} of ${calls} calls were made.`);
      return viewOf(journal.state);
    };
    rows.push(await compare(`${shape}, engine alone`, run));
  }
  return rows;
}

const { only } = parseArgs({ options: { only: { type: "string" } } }).values;
for (const part of pick(["whole", "engine"], only)) console.table(await { whole, engine }[part]());
