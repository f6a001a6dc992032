// Whether submitting, reading and listing slow down as runs pile up. A small and a large log take turns.
// Usage: npm run bench -- stored-runs [--runs 100000] [--logs embedded,jetstream]. The small log has a tenth.
import { randomUUID } from "node:crypto";
import { parseArgs } from "node:util";
import { DEFAULT_TENANT, type RunEvent } from "@reprise/contracts";
import { Journals } from "@reprise/journal";
import { startNats } from "@reprise/testing";
import pLimit from "p-limit";
import { startSystem, type System } from "../tests/support/system.ts";
import { pick } from "./support/pick.ts";
import { median, percentile, threeDigits, timed } from "./support/statistics.ts";

const WARM_UP = 50;
const SAMPLES = 200;
const FILLERS_AT_ONCE = 256;
const PROGRAM = `return mcp.lab.set({ key: "k", value: args.index });`;

interface Stocked {
  readonly system: System;
  /** Runs from all over the log, each to be read once, so that no cache has it. */
  readonly unread: string[];
}

async function submit(system: System, index: number): Promise<string> {
  const run = await system.run(PROGRAM, { args: { index } });
  if (run.status !== "completed") throw new Error(`A run went wrong: ${JSON.stringify(run)}`);
  return run.id;
}

/**
 * Copies one real run's entries under new ids. A copy that will be read has a batch for each entry, which is the worst
 * case. The others have one batch, or filling would take many minutes.
 */
async function stock(system: System, runs: number): Promise<Stocked> {
  const journals = new Journals(system.context.bus);
  const model = await journals.load({ tenant: DEFAULT_TENANT, run: await submit(system, 0) });
  const [first, ...rest] = model?.events ?? [];
  if (first?.type !== "run.submitted") throw new Error("The run has no journal.");
  const spacing = Math.floor(runs / (WARM_UP + SAMPLES));
  const unread: string[] = [];
  await pLimit(FILLERS_AT_ONCE).map(Array.from({ length: runs }).keys(), async (index) => {
    const run = randomUUID();
    const opening: RunEvent = { ...first, submission: { ...first.submission, run, at: Date.now() } };
    if (index % spacing !== 0) return void (await journals.create([opening, ...rest]));
    const journal = await journals.create([opening]);
    for (const event of rest) await journals.append(journal, [event]);
    unread.push(run);
  });
  return { system, unread };
}

const ACTS: Record<string, (stocked: Stocked, index: number) => Promise<unknown>> = {
  "submit to result": ({ system }, index) => submit(system, index),
  "read an old run": async ({ system, unread }) => {
    const { status } = await system.client.run(unread.pop() ?? "");
    if (status !== "completed") throw new Error(`A stored run is ${status}.`);
  },
  "list 50 runs": async ({ system }) => {
    const { runs } = await system.client.runs({ limit: 50 });
    if (runs.length !== 50) throw new Error(`A page has ${runs.length} runs.`);
  },
};

async function measure(log: string, sizes: readonly number[]): Promise<object[]> {
  await using held = new AsyncDisposableStack();
  const logs: Stocked[] = [];
  for (const size of sizes) {
    console.error(`${log}: storing ${size} runs`);
    const nats = log === "jetstream" ? held.adopt(await startNats(), (server) => server.stop()) : undefined;
    logs.push(await stock(held.use(await startSystem({ natsUrl: nats?.url })), size));
  }
  const rows = [];
  for (const [what, act] of Object.entries(ACTS)) {
    const times = logs.map((): number[] => []);
    for (let index = -WARM_UP; index < SAMPLES; index++) {
      for (const [at, stocked] of logs.entries()) {
        const ms = await timed(() => act(stocked, index));
        if (index >= 0) times[at]?.push(ms);
      }
    }
    const cells = times.map((own, at) => [
      `${sizes[at]} runs: p50, p95 ms`,
      `${threeDigits(median(own))}, ${threeDigits(percentile(own, 0.95))}`,
    ]);
    const [small = NaN, large = NaN] = times.map(median);
    rows.push({ log, what, ...Object.fromEntries(cells), growth: threeDigits(large / small) });
  }
  return rows;
}

const { values } = parseArgs({
  options: {
    runs: { type: "string", default: "100000" },
    logs: { type: "string" },
  },
});
const runs = Number(values.runs);
if (!(runs >= 10 * (WARM_UP + SAMPLES)))
  throw new Error(`--runs must be at least ${10 * (WARM_UP + SAMPLES)}.`);
for (const log of pick(["embedded", "jetstream"], values.logs))
  console.table(await measure(log, [Math.round(runs / 10), runs]));
