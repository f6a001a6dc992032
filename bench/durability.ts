// How quickly a run shows a gate, takes a command and checkpoints, and what waiting runs cost an executor.
// Usage: node scripts/bench.ts durability [--nats] [--waiting N]
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Journals } from "@reprise/journal";
import { aSubmission, startNats, until } from "@reprise/testing";
import pLimit from "p-limit";
import { startSystem } from "../tests/support/system.ts";

const SAMPLES = 200;
const WARM_UP = 50;
const WAIT = { waitMs: 60_000 };
const GATED = `await mcp.gated.set({ key: "k", value: args });`;

const { values } = parseArgs({
  options: { nats: { type: "boolean" }, waiting: { type: "string", default: "10000" } },
});
const nats = values.nats ? await startNats() : undefined;
const system = await startSystem({ natsUrl: nats?.url });
const { client, lab, context } = system;

async function report(what: string, measure: (index: number) => Promise<number>): Promise<void> {
  const samples: number[] = [];
  for (let index = 0; index < WARM_UP + SAMPLES; index++) samples.push(await measure(index));
  const sorted = samples.slice(WARM_UP).sort((a, b) => a - b);
  const at = (share: number): string => (sorted[Math.floor(share * SAMPLES)] ?? NaN).toFixed(1);
  console.log(`${what}: p50 ${at(0.5)} ms, p95 ${at(0.95)} ms`);
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function heapMb(): Promise<number> {
  // The memory of dead buffers is given back only some time after a collection.
  for (let round = 0; round < 3; round++) {
    gc?.();
    await sleep(1000);
  }
  const { heapUsed, external } = process.memoryUsage();
  return (heapUsed + external) / 2 ** 20;
}

await report("From the gated call's entry to the client having the decision", async (index) => {
  const { id } = await system.run(GATED, { args: { index } });
  const seenAt = performance.timeOrigin + performance.now();
  const { events } = await client.events(id);
  return seenAt - (events.find(({ type }) => type === "call.requested")?.at ?? NaN);
});

const release = lab.hold("echo");
const held = await client.submit({ code: `await mcp.lab.echo({});` });
await until(() => lab.calls.some(({ tool }) => tool === "echo"));
await report("A command to a running run, from request to journalled reply", (index) =>
  timed(() => client.command(held.id, { type: "update_state", context: { index } })),
);
release();
await client.run(held.id, WAIT);

const journals = new Journals(context.bus);
const journal = await journals.open(aSubmission({ run: "checkpoints" }));
await report("A checkpoint, until it is on the log", (layer) => {
  const at = Date.now();
  const finished = { type: "task.finished", at, task: `t${layer}`, durationMs: 1 } as const;
  return timed(() => journals.append(journal, [finished, { type: "layer.finished", at, layer }]));
});

const limit = pLimit(16);
const park = (count: number): Promise<unknown> =>
  limit.map(Array.from({ length: count }).keys(), async (index) => {
    const { status } = await system.run(GATED, { args: { index } });
    if (status !== "waiting") throw new Error(`A run is ${status} where it should wait.`);
  });
await park(500);
const before = await heapMb();
await park(Number(values.waiting));
const added = (await heapMb()) - before;
console.log(
  `${values.waiting} waiting runs add ${added.toFixed(1)} MB to the heap of the executor and the three services beside it`,
);

await system.stop();
await nats?.stop();
