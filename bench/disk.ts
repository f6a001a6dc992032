// What a run of ten small writes adds to the data folder, with all that the learner keeps of it.
// Usage: node scripts/bench.ts disk [RUNS]
import { globSync, statSync } from "node:fs";
import { join } from "node:path";
import { Lab } from "@reprise/testing";
import { Project } from "../tests/support/product.ts";
import { labConfig } from "../tests/support/system.ts";
import { threeDigits } from "./support/statistics.ts";
import { train } from "./support/train.ts";

const RUNS = Number(process.argv[2] ?? 500);
const EARLIER_RUNS = 20;
/** PostgreSQL's write-ahead files are reused, and SQLite's is gone once its owner has stopped. */
const PARTS = { "The log": "log.sqlite", "The learner's database": "postgres/**/base/*/*" };

await using held = new AsyncDisposableStack();
const lab = held.adopt(await new Lab().listen(), (server) => server.close());
const project = held.use(new Project({ ...labConfig(lab), learning: {} }));
const dataDir = join(project.path, "data");
let made = 0;

const bytesOf = (pattern: string): number =>
  globSync(join(dataDir, pattern)).reduce((sum, file) => sum + statSync(file).size, 0);

/** One at a time, and each with a text of its own. */
async function bytesAfter(runs: number): Promise<number[]> {
  const served = await project.serve(["--data", dataDir]);
  for (const end = made + runs; made < end; made++) {
    const code = `for (let i = 0; i < 10; i++) await mcp.lab.set({ key: "k${made}", value: i });`;
    const run = await served.client.submit({ code, intent: "store ten numbers" }, { waitMs: 60_000 });
    if (run.status !== "completed") throw new Error(`A run went wrong: ${JSON.stringify(run)}`);
  }
  await train(served.client);
  await served.process.stop();
  return Object.values(PARTS).map(bytesOf);
}

const before = await bytesAfter(EARLIER_RUNS);
const after = await bytesAfter(RUNS);
for (const [at, part] of Object.keys(PARTS).entries())
  console.log(`${part}: ${threeDigits((after[at]! - before[at]!) / RUNS / 1000)} KB a run`);
