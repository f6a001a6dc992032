// A quiet tenant's latency while another floods the same gateway and executor.
// Usage: npm run bench -- fairness [--seconds 30] [--only FLOOD] [--embedded]
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Lab, startNats } from "@reprise/testing";
import { z } from "zod";
import { Project } from "../tests/support/product.ts";
import { labConfig } from "../tests/support/system.ts";
import { FLOOD_CLIENTS, FLOODS, SLOTS } from "./fairness/floods.ts";
import { tenantWithLab } from "./support/lab-tenant.ts";
import { percentile, timed } from "./support/statistics.ts";

/** The slower the quiet tenant's tool, the more of a delay it hides. With none, the ratio is of Reprise's own time. */
const TOOL_MS = [0, 50, 100];
const BETWEEN_RUNS_MS = 100;
const WARM_UP_RUNS = 200;
/** For the deletion of the noisy tenant to finish. */
const SETTLE_MS = 3000;
const RATIO_MAX = 2;

const { values } = parseArgs({
  options: {
    seconds: { type: "string", default: "30" },
    only: { type: "string", default: "" },
    embedded: { type: "boolean", default: false },
  },
});
const durationMs = 1000 * z.coerce.number("--seconds must be a number.").min(1).parse(values.seconds);
const floods = Object.keys(FLOODS).filter((name) => name.includes(values.only));
if (floods.length === 0) throw new Error(`The floods are: ${Object.keys(FLOODS).join("; ")}.`);

await using held = new AsyncDisposableStack();
const lab = held.adopt(await new Lab().listen(), (it) => it.close());
const nats = values.embedded
  ? undefined
  : held.adopt(await startNats({ isCurrent: true }), (it) => it.stop());
const project = held.use(
  new Project(
    { ...labConfig(lab), executor: { slots: SLOTS }, tenantServers: { allow: ["127.0.0.1"] } },
    nats && { REPRISE_NATS_URL: nats.url, REPRISE_SECRET_KEY: "a secret for the benchmark of fairness" },
  ),
);
/** The learner is left out, since no run waits for it. */
const { client: operator } = await project.serve(["--only", "gateway,analyzer,optimizer,executor"]);
const quiet = await tenantWithLab(operator, lab);

async function quietRun(delayMs: number): Promise<void> {
  const run = await quiet.run("return (await mcp.lab.echo(args)).value;", {
    args: { delayMs, value: "echo" },
  });
  assert.equal(run.error ?? run.result, "echo");
}

/** For each of `TOOL_MS`. Runs start by the clock: if each waited for the last, a stall would spoil only one. */
async function latencies(): Promise<number[][]> {
  const times = TOOL_MS.map((): Promise<number>[] => []);
  for (let run = 0; run < durationMs / BETWEEN_RUNS_MS; run++, await sleep(BETWEEN_RUNS_MS)) {
    const kind = run % TOOL_MS.length;
    times[kind]!.push(timed(() => quietRun(TOOL_MS[kind]!)));
  }
  return Promise.all(times.map((each) => Promise.all(each)));
}

/** From the flood's first request on. */
async function during(flood: string): Promise<{ flood: string; times: number[][]; runsEnded: number }> {
  const noisy = fork(join(import.meta.dirname, "fairness", "flood.entry.js"), [flood, operator.url]);
  const died = once(noisy, "exit").then(() => Promise.reject(new Error("The flood has ended by itself.")));
  const told = async (): Promise<unknown> => (await Promise.race([once(noisy, "message"), died]))[0];
  await told();
  const times = await Promise.race([latencies(), died]);
  noisy.send("stop");
  const runsEnded = Number(await told());
  noisy.disconnect();
  await sleep(SETTLE_MS);
  return { flood, times, runsEnded };
}

for (let run = 0; run < WARM_UP_RUNS; run++) await quietRun(0);
const before = await latencies();
const flooded = [];
for (const flood of floods) flooded.push(await during(flood));
const after = await latencies();

const p95 = (times: number[] = []): number => percentile(times, 0.95);
const summary = (times: number[] = []): string =>
  [0.5, 0.95].map((at) => Math.round(percentile(times, at))).join(", ");
const rows = flooded.flatMap(({ flood, times, runsEnded }) =>
  TOOL_MS.map((toolMs, kind) => {
    // The better of the two, so that a cold start cannot flatter the ratio.
    const usual = p95(before[kind]) < p95(after[kind]) ? before[kind] : after[kind];
    const ratio = Number((p95(times[kind]) / p95(usual)).toFixed(2));
    return {
      flood,
      "its runs": runsEnded,
      toolMs,
      usual: summary(usual),
      flooded: summary(times[kind]),
      ratio,
    };
  }),
);
console.log(
  `${nats ? "JetStream" : "Embedded"}, ${SLOTS} slots, ${FLOOD_CLIENTS} noisy clients. Times are p50, p95 in ms.`,
);
console.table(rows);
if (rows.some(({ toolMs, ratio }) => toolMs > 0 && ratio > RATIO_MAX)) process.exitCode = 1;
