// A steady, varied load on the built product, and a verdict on what it leaves behind. It exits with 1 if a check fails.
// Usage: npm run bench -- soak [--minutes 10] [--rate 10] [--only hosted|embedded] [--leak]
// `--rate` is jobs a second, for each shape. `--leak` plants a leak of each kind, to show that the checks can fail.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { z } from "zod";
import { deploy, type Deployment, type Shape, SHAPES } from "./soak/deployment.ts";
import { type Baseline, type Count, countLeftovers, socketsOf, processesOf } from "./soak/leftovers.ts";
import { Load } from "./soak/load.ts";
import { MEMORY_RULE, MemoryLog } from "./soak/memory.ts";
import { plantLeaks } from "./soak/planted-leaks.ts";
import { CAN_INSPECT } from "./support/process-tree.ts";

const SAMPLES = 40;
/** Idle isolates are kept for up to 45 s. */
const REST_MS_MAX = 75_000;
const FAULTS_SHOWN = 5;

const { values } = parseArgs({
  options: {
    minutes: { type: "string", default: "10" },
    rate: { type: "string", default: "10" },
    only: { type: "string" },
    leak: { type: "boolean", default: false },
  },
});
const positive = z.coerce.number().positive();
const flags = z.object({
  minutes: positive,
  rate: positive,
  only: z.enum(SHAPES).optional(),
  leak: z.boolean(),
});
const parsed = flags.safeParse(values);
if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
if (!CAN_INSPECT) throw new Error("This benchmark reads /proc, so it needs Linux.");
const { minutes, rate, only, leak } = parsed.data;

const isWithin = ({ found, allowed }: Count): boolean => found <= allowed;

async function sampleMemory(deployment: Deployment, durationMs: number): Promise<MemoryLog> {
  const log = new MemoryLog();
  const startedAt = performance.now();
  for (let sample = 1; sample <= SAMPLES; sample++) {
    await sleep(Math.max(0, startedAt + ((sample - 0.5) * durationMs) / SAMPLES - performance.now()));
    await log.sample(deployment);
  }
  return log;
}

async function leftoversAtRest(deployment: Deployment, baseline: Baseline): Promise<Count[]> {
  const deadline = performance.now() + REST_MS_MAX;
  for (;;) {
    const counts = await countLeftovers(deployment, baseline);
    if (counts.every(isWithin) || performance.now() > deadline) return counts;
    await sleep(1000);
  }
}

async function stop(deployment: Deployment): Promise<Count[]> {
  const ends = await Promise.all(deployment.processes.values().map(({ process }) => process.stop()));
  // Children end when they see their pipes close.
  await sleep(1000);
  const lines = ends.flatMap(({ stderr }) => stderr.split("\n"));
  const errors = lines.filter((line) => /^\{"level":[56]0/.test(line));
  for (const line of errors.slice(0, FAULTS_SHOWN)) console.log(line);
  return [
    { "at rest": "errors logged", found: errors.length, allowed: 0 },
    {
      "at rest": "unclean exits on SIGTERM",
      found: ends.filter(({ code }) => code !== 0).length,
      allowed: 0,
    },
    { "at rest": "processes after that", found: processesOf(deployment).length, allowed: 0 },
  ];
}

/** Gives the names of the checks that failed. */
async function soak(shape: Shape): Promise<string[]> {
  await using held = new AsyncDisposableStack();
  const deployment = await deploy(held, shape, leak);
  const load = await Load.warm(deployment);
  const baseline = {
    sockets: socketsOf(deployment),
    tenants: ["default", ...load.tenants.map(({ id }) => id)],
  };
  const durationMs = minutes * 60_000;
  const [memory] = await Promise.all([sampleMemory(deployment, durationMs), load.keepUp(rate, durationMs)]);
  const unplant = leak ? await plantLeaks(deployment) : undefined;
  const counts = await leftoversAtRest(deployment, baseline);
  unplant?.();
  counts.push(
    { "at rest": "jobs that went wrong", found: load.faults.length, allowed: 0 },
    ...(await stop(deployment)),
  );

  console.log(
    `\n${shape}: ${load.started} jobs in ${minutes} min, ${memory.sandboxesSeen.size} sandbox processes seen`,
  );
  console.table(memory.rows());
  console.table(counts);
  for (const fault of load.faults.slice(0, FAULTS_SHOWN)) console.log(fault);
  const growing = memory.rows().flatMap((row) => (row.flat ? [] : [row.memory]));
  const left = counts.flatMap((count) => (isWithin(count) ? [] : [count["at rest"]]));
  return [...growing, ...left].map((check) => `${shape}: ${check}`);
}

console.log(MEMORY_RULE);
const failed = (await Promise.all((only ? [only] : SHAPES).map(soak))).flat();
console.log(failed.length === 0 ? "\nPassed." : `\nFailed:\n${failed.join("\n")}`);
if (failed.length > 0) process.exitCode = 1;
