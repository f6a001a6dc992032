// How long `discover` takes over HTTP, embedding included, on a catalogue and on ten times as many tools.
// `discovery [tools.json [tasks.jsonl]]`: without files it makes up 527 tools and intents for them.
// SCALES=1,3 picks other multiples, and REPRISE_DATABASE_URL a PostgreSQL server.
import { readFileSync } from "node:fs";
import { GatewayClient } from "@reprise/client";
import { startGateway } from "@reprise/services/gateway";
import { startLearner } from "@reprise/services/learner";
import { testContext } from "@reprise/testing";
import { listTools } from "./support/catalogue.ts";
import type { SetTool } from "./support/task-set.ts";
import { train } from "./support/train.ts";

const TOOLS = 527;
const SEARCHES = 200;
const WARM_UP_SEARCHES = 30;
const SCALES = (process.env["SCALES"] ?? "1,10").split(",").map(Number);
const KEY = "operator-key-for-the-benchmark";

const VERBS = "list create update delete search export approve archive share count compare".split(" ");
const THINGS =
  `invoice ticket meeting document photo playlist shipment contract employee repository alert dashboard
  recipe flight hotel payment contact campaign survey certificate backup domain lesson patient`.split(/\s+/);
const pick = (words: string[], at: number): string => words[at % words.length]!;

function madeUpTools(): Omit<SetTool, "id">[] {
  return Array.from({ length: TOOLS }, (_, at) => {
    const [verb, thing] = [pick(VERBS, at), pick(THINGS, Math.floor(at / VERBS.length))];
    return {
      server: `${thing}-${Math.floor(at / (VERBS.length * THINGS.length))}`,
      name: `${verb}_${thing}`,
      description: `Use this to ${verb} a ${thing}, optionally by its owner or by a related ${pick(THINGS, at * 7)}.`,
      inputSchema: { type: "object", properties: { id: { type: "string" }, owner: { type: "string" } } },
    };
  });
}

const [toolsFile, tasksFile] = process.argv.slice(2);
const tools = toolsFile ? (JSON.parse(readFileSync(toolsFile, "utf8")) as SetTool[]) : madeUpTools();
const intents = tasksFile
  ? readFileSync(tasksFile, "utf8")
      .trim()
      .split("\n")
      .map((line) => (JSON.parse(line) as { intent: string }).intent)
  : THINGS.map((thing, at) => `${pick(VERBS, at)} the ${thing} that my team discussed last week`);

/** Each copy has servers and names of its own, and so vectors of its own. */
function copyOf(copy: number): Omit<SetTool, "id">[] {
  return copy === 0
    ? tools
    : tools.map((tool) => ({
        ...tool,
        server: `${tool.server} ${pick(THINGS, copy)}`,
        name: `${tool.name}_${pick(THINGS, copy)}`,
      }));
}

const context = await testContext({ config: { learning: { embeddings: {} } } });
const learner = await startLearner(context, { databaseUrl: process.env["REPRISE_DATABASE_URL"] });
const gateway = await startGateway(context, { host: "127.0.0.1", port: 0, operatorKey: KEY });
const client = new GatewayClient({ url: gateway.url, key: KEY });

const rows = [];
let copies = 0;
for (const scale of SCALES) {
  for (; copies < scale; copies++) await listTools(context, copyOf(copies));
  const indexingFrom = performance.now();
  await train(client);
  const indexingSeconds = Math.round((performance.now() - indexingFrom) / 1000);

  const times: number[] = [];
  let cpuFrom = process.cpuUsage();
  for (let i = -WARM_UP_SEARCHES; i < SEARCHES; i++) {
    if (i === 0) cpuFrom = process.cpuUsage();
    const from = performance.now();
    const { notice } = await client.discover({ intent: pick(intents, i + WARM_UP_SEARCHES), limit: 5 });
    if (notice) throw new Error(`This would not measure a whole search. ${notice}`);
    if (i >= 0) times.push(performance.now() - from);
  }
  const { user, system } = process.cpuUsage(cpuFrom);
  times.sort((a, b) => a - b);
  const at = (share: number): number => Number(times[Math.floor(share * times.length)]!.toFixed(1));
  rows.push({
    tools: tools.length * scale,
    "p50 ms": at(0.5),
    "p95 ms": at(0.95),
    "mean CPU ms": Number(((user + system) / 1000 / SEARCHES).toFixed(1)),
    "indexing new tools, s": indexingSeconds,
  });
}
console.table(rows);
await Promise.all([gateway.stop(), learner.stop()]);
await context.close();
