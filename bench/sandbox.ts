// What the sandbox costs by itself: a run, a turn, and the first use of each lazily loaded global.
import { DEFAULT_LIMITS, RUNTIME_VERSION } from "@reprise/contracts";
import { createLogger } from "@reprise/platform/logging";
import { programPlan } from "../libs/sandbox/src/fixtures/plans.ts";
import { createSandbox } from "../libs/sandbox/src/index.ts";

const sandbox = createSandbox({ logger: createLogger("warn") });

/** Runs a program to its end, answering each call at once. */
function runner(body: string): () => Promise<void> {
  const start = { plan: programPlan(body), args: {}, seed: "seed", holdAtLayers: false, parallel: true };
  return async () => {
    const guest = sandbox.open("bench", DEFAULT_LIMITS);
    let turn = await guest.step({
      kind: "start",
      now: 0,
      runtime: RUNTIME_VERSION,
      timeZone: "UTC",
      ...start,
    });
    for (let id = 1; turn.requests.length > 0; id++) {
      turn = await guest.step({
        kind: "settle",
        now: 0,
        id: String(id),
        outcome: { kind: "value", value: id },
      });
    }
    guest.close();
    if (turn.outcome?.kind !== "value") throw new Error(JSON.stringify(turn.fatal ?? turn.outcome));
  };
}

/** With a pause after each run, in which its isolate is made ready again. */
async function latency(workload: string, body: string, runs: number): Promise<void> {
  const run = runner(body);
  const timesMs: number[] = [];
  for (let count = 0; count < runs * 1.2; count++) {
    const startedAt = performance.now();
    await run();
    timesMs.push(performance.now() - startedAt);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
  const warm = timesMs.slice(-runs).sort((a, b) => a - b);
  const at = (share: number): string => warm[Math.floor(runs * share)]!.toFixed(2).padStart(7);
  console.log(`${workload.padEnd(24)} p50 ${at(0.5)} ms   p95 ${at(0.95)} ms`);
}

async function throughput(workload: string, body: string, atOnce: number, runsEach: number): Promise<void> {
  const run = runner(body);
  const startedAt = performance.now();
  const worker = async (): Promise<void> => {
    for (let count = 0; count < runsEach; count++) await run();
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
  const perSecond = (atOnce * runsEach * 1000) / (performance.now() - startedAt);
  console.log(`${workload.padEnd(24)} ${perSecond.toFixed(0)} runs/s, ${atOnce} at once`);
}

const chain = (calls: number): string =>
  `let n = 0; for (let i = 0; i < ${calls}; i++) n = await mcp.s.t({ n }); return n;`;

await latency("trivial", "return 1;", 200);
await latency("chain of 10 calls", chain(10), 100);
await latency("chain of 1,000 calls", chain(1000), 10);
await latency("console.log of text", `console.log("a", 1);`, 50);
await latency("console.log of an object", `console.log({ a: 1 });`, 30);
await latency("URL", `return new URL("https://example.com/?a=1").host;`, 30);
await latency("TextEncoder", `return new TextEncoder().encode("a").length;`, 30);
await throughput("trivial", "return 1;", 1, 500);
await throughput("chain of 10 calls", chain(10), 32, 30);
await sandbox.close();
