// DBOS: a workflow for each shape and a step for each call. It is called directly, since a queue would add polling.
import { DBOS } from "@dbos-inc/dbos-sdk";
import { serve } from "../http.ts";
import { advance, read } from "../tool-client.ts";
import { indexes, type Job, type Shape } from "../workloads.ts";

const readStep = (job: Job, index: number): Promise<string> =>
  DBOS.runStep(() => read(job, index), { name: "read" });

async function chain(job: Job): Promise<number> {
  let count = 0;
  for (let step = 0; step < job.calls; step++) {
    count = await DBOS.runStep(() => advance(job, count), { name: "advance" });
  }
  return count;
}

function fanOut(job: Job): Promise<string[]> {
  return Promise.all(indexes(job.calls).map((index) => readStep(job, index)));
}

async function inOrder(job: Job): Promise<string[]> {
  const values = [];
  for (const index of indexes(job.calls)) values.push(await readStep(job, index));
  return values;
}

const workflows: Record<Shape, (job: Job) => Promise<unknown>> = {
  chain: DBOS.registerWorkflow(chain, { name: "chain" }),
  fanOut: DBOS.registerWorkflow(fanOut, { name: "fanOut" }),
  awaits: DBOS.registerWorkflow((job: Job) => inOrder(job), { name: "awaits" }),
  loop: DBOS.registerWorkflow((job: Job) => inOrder(job), { name: "loop" }),
};

DBOS.setConfig({
  name: "bench",
  systemDatabaseUrl: process.argv[2],
  // A connection for each run that the benchmark has going at once.
  systemDatabasePoolSize: 32,
  enableOTLP: false,
  tracingEnabled: false,
  logLevel: "error",
});
await DBOS.launch();
await serve(workflows);
