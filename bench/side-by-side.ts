// Reprise beside DBOS, Restate and LangGraph, with bare isolated-vm as the floor. docs/internals/performance.md has the method.
import { Arena, type Contestant, type Log } from "./side-by-side/contestants.ts";
import { readOptions } from "./side-by-side/options.ts";
import { type Result, resultOf, tablesOf } from "./side-by-side/report.ts";
import { compete, warmUp } from "./side-by-side/turns.ts";

const TITLES: Record<Log, string> = {
  embedded: "The embedded log, and the peers with fsync on",
  jetstream: "JetStream with sync_interval: always, and the peers with fsync on",
};

const { workloads, logs, engines, rounds, sustainMs, warmUpRuns, isJson } = readOptions();

const progress = (text: string): void =>
  console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${text}`);

async function measure(log: Log): Promise<Result[]> {
  await using arena = new Arena(log);
  const contestants: Contestant[] = [];
  for (const engine of engines) {
    progress(`${log}: starting ${engine}`);
    contestants.push(await arena.enter(engine));
  }
  progress(`${log}: warming up`);
  await warmUp(contestants, warmUpRuns);
  const results = [];
  for (const workload of workloads) {
    progress(`${log}: ${workload.name}`);
    results.push(resultOf(workload, log, await compete(contestants, workload, { rounds, sustainMs })));
  }
  return results;
}

const rows = [];
for (const log of logs) {
  const measured = await measure(log);
  rows.push(...measured.map(({ row }) => row));
  // Beside the JSON the tables go with the progress, so that one run gives both.
  (isJson ? console.error : console.log)(`\n${TITLES[log]}:\n\n${tablesOf(measured, engines)}\n`);
}
if (isJson) console.log(JSON.stringify({ rows }));
