// What learning saves when a job comes again: ten jobs on real servers, five times each, through a real MCP client.
// Usage: npm run bench -- repeated-jobs [--no-intent] [--replies]
import { mkdtempDisposableSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { until } from "@reprise/testing";
import { CORE_SERVICES, OPERATOR_KEY, startSystem, type System } from "../tests/support/system.ts";
import { Agent, type Connections, type Effort } from "./repeated-jobs/agent.ts";
import { JOBS } from "./repeated-jobs/jobs.ts";
import { makeWorld, type Place } from "./repeated-jobs/world.ts";
import { ENCODING } from "./support/tokenizer.ts";
import { train } from "./support/train.ts";

const { values: flags } = parseArgs({
  options: { "no-intent": { type: "boolean" }, replies: { type: "boolean" } },
});

type Outcome = Effort & { readonly job: string; readonly time: number; readonly fault: string | undefined };

async function connect({ client }: System): Promise<Client> {
  await until(async () => (await client.tools()).servers.every(({ status }) => status === "up"), {
    timeoutMs: 120_000,
  });
  const mcp = new Client({ name: "bench", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${OPERATOR_KEY}` } };
  await mcp.connect(new StreamableHTTPClientTransport(new URL(`${client.url}/mcp`), { requestInit }));
  return mcp;
}

/** `settle` stands for the time between one job and the next. */
async function doAll(
  places: Place[],
  to: Pick<Connections, "discover" | "execute">,
  settle: (isLast: boolean) => Promise<unknown>,
): Promise<Outcome[]> {
  const onReply = flags.replies
    ? (request: object, text: string) => console.log(`>>> ${JSON.stringify(request)}\n${text}\n`)
    : undefined;
  const outcomes: Outcome[] = [];
  for (const place of places) {
    for (const job of JOBS) {
      const values = job.values(place);
      const intent = job.wordings[place.time - 1]!.replace(/\{(\w+)\}/g, (_, key: string) =>
        String(values[key]),
      );
      const agent = new Agent({ ...to, givesIntent: !flags["no-intent"], onReply }, job, values);
      const fault = await agent
        .work(intent)
        .then((result) => job.check(result, place))
        .then(() => undefined, String);
      outcomes.push({ ...agent.effort, job: job.name, time: place.time, fault });
      await settle(job === JOBS.at(-1));
    }
  }
  return outcomes;
}

function report(title: string, outcomes: readonly Outcome[]): void {
  const rows = [...Map.groupBy(outcomes, ({ time }) => time)].map(([time, all]) => {
    const mean = (of: (outcome: Outcome) => number): number =>
      all.reduce((sum, each) => sum + of(each), 0) / all.length;
    const count = (way: Effort["way"]): number => all.filter((each) => each.way === way).length;
    return {
      time,
      calls: mean(({ calls }) => calls),
      "tokens read": Math.round(mean(({ tokensRead }) => tokensRead)),
      "tokens written": Math.round(mean(({ tokensWritten }) => tokensWritten)),
      example: count("example"),
      capability: count("capability"),
      right: all.filter(({ fault }) => fault === undefined).length,
    };
  });
  console.log(`${title}: means of ${JOBS.length} jobs, in tokens of ${ENCODING}.`);
  console.table(rows);
  for (const { job, time, way, fault } of outcomes)
    if (fault) console.log(`Wrong: ${job}, time ${time}, ${way}. ${fault}`);
}

using folder = mkdtempDisposableSync(join(realpathSync(tmpdir()), "reprise-jobs-"));
const [world, controlWorld] = [makeWorld(join(folder.path, "a")), makeWorld(join(folder.path, "b"))];
await using learning = await startSystem({ services: [...CORE_SERVICES, "learner"], config: world.config });
const mcp = await connect(learning);
await train(learning.client);

// The control searches where nothing has run yet, and runs where nothing is learned.
const plain = await startSystem({ config: controlWorld.config });
const execute = await connect(plain);
const control = await doAll(controlWorld.places, { discover: mcp, execute }, async () => {});
await execute.close();
await plain.stop();

const learned = await doAll(world.places, { discover: mcp, execute: mcp }, (isLast) =>
  isLast ? train(learning.client) : learning.client.request("GET", "/v1/graph"),
);
await mcp.close();

report("With nothing learned", control);
report("With learning", learned);
for (const [job, all] of Map.groupBy(learned, (each) => each.job))
  console.log(`${job}: ${all.map(({ way }) => way).join(", ")}`);
process.exitCode = [...control, ...learned].some(({ fault }) => fault) ? 1 : 0;
