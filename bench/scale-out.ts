// The throughput of one executor and of four, each a process with the same few slots, on JetStream.
// Usage: npm run bench -- scale-out [SECONDS]. It exits with 1 if four are less than 3.5 times as fast.
import assert from "node:assert/strict";
import { Lab, scrape, startNats } from "@reprise/testing";
import { z } from "zod";
import { Project, type ServerHandle } from "../tests/support/product.ts";
import { labConfig, untilReady } from "../tests/support/system.ts";
import { threeDigits } from "./support/statistics.ts";

const MEASURED_MS =
  1000 *
  z.coerce
    .number("SECONDS must be a number.")
    .positive()
    .parse(process.argv[2] ?? 40);
const WARM_UP_MS = 6000;
const EXECUTORS = 4;
const SLOTS = 8;
const CLIENTS_PER_SLOT = 2;
/** The mean time of a run's two calls. Each run takes another, or they would all end in waves. */
const TOOLS_MS = 2000;
const PER_SECOND_MAX = SLOTS / (TOOLS_MS / 1000);
const RATIO_MIN = 3.5;
/** Of what its slots allow. A lone executor that a busy machine holds back would flatter the ratio. */
const ALONE_SHARE_MIN = 0.9;

const PROGRAM = `
  const { value } = await mcp.lab.echo({ value: args.n, delayMs: args.delayMs });
  await mcp.lab.set({ key: "last", value, delayMs: args.delayMs });
  return value;`;

await using held = new AsyncDisposableStack();
const lab = held.adopt(await new Lab().listen(), (it) => it.close());
const nats = held.adopt(await startNats({ isCurrent: true }), (it) => it.stop());
const project = held.use(
  new Project(
    { ...labConfig(lab), executor: { slots: SLOTS } },
    { REPRISE_NATS_URL: nats.url, REPRISE_SECRET_KEY: "a secret that every replica of the benchmark shares" },
  ),
);
const { client } = await project.serve(["--only", "gateway,analyzer,optimizer"]);
const executors: ServerHandle[] = [];
let submitted = 0;

async function runOne(): Promise<void> {
  const n = submitted++;
  const delayMs = (TOOLS_MS / 2) * (0.8 + (n % 5) / 10);
  const run = await client.submit({ code: PROGRAM, args: { n, delayMs } }, { waitMs: 60_000 });
  assert.equal(run.error ?? run.result, n);
}

function runsEndedBy(): Promise<number[]> {
  return Promise.all(
    executors.map(
      async ({ monitorUrl }) => (await scrape(monitorUrl)).sum("reprise_run_duration_seconds_count") ?? 0,
    ),
  );
}

/** Runs a second with this many executors, while there is always a run waiting for each slot. */
async function throughputOf(count: number): Promise<number> {
  while (executors.length < count) executors.push(await project.serve(["--only", "executor"]));
  await Promise.all(executors.map(({ monitorUrl }) => untilReady(monitorUrl)));
  const before = await runsEndedBy();
  const from = performance.now() + WARM_UP_MS;
  const to = from + MEASURED_MS;
  let ended = 0;
  const keepSubmitting = async (): Promise<void> => {
    while (performance.now() < to) {
      await runOne();
      if (performance.now() >= from && performance.now() < to) ended++;
    }
  };
  await Promise.all(Array.from({ length: count * SLOTS * CLIENTS_PER_SLOT }, keepSubmitting));

  const perSecond = ended / (MEASURED_MS / 1000);
  const ofSlots = Math.round((100 * perSecond) / (count * PER_SECOND_MAX));
  const shares = (await runsEndedBy()).map((all, at) => all - (before[at] ?? 0));
  console.log(
    `${count}: ${threeDigits(perSecond)} runs a second, ${ofSlots}% of what the slots allow; runs by executor: ${shares.join(", ")}`,
  );
  return perSecond;
}

console.log(`Executors of ${SLOTS} slots. A run's read and write take ${TOOLS_MS} ms together.`);
const one = await throughputOf(1);
const ratio = (await throughputOf(EXECUTORS)) / one;
const written = lab.writes.map(({ args }) => Number(args.value)).sort((a, b) => a - b);
assert.deepEqual(written, [...Array(submitted).keys()], "Each run must write exactly once.");
console.log(`Ratio: ${ratio.toFixed(2)}. All ${submitted} runs gave the right result, and wrote once.`);
const isValid = one >= ALONE_SHARE_MIN * PER_SECOND_MAX;
if (!isValid)
  console.log("The ratio says nothing: the lone executor was not limited by its slots. Is the machine busy?");
if (!isValid || ratio < RATIO_MIN) process.exitCode = 1;
