// What a person feels of the embedded product: first searches, memory under load and at rest, and the learner's pace.
// Usage: npm run bench -- weight [--only use|many-tools] [--tools 5000] [--load-seconds 30] [--idle-seconds 120]
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { GatewayClient } from "@reprise/client";
import type { GraphView } from "@reprise/contracts";
import { Lab, until } from "@reprise/testing";
import { Project, type ServerHandle } from "../tests/support/product.ts";
import { pick } from "./support/pick.ts";
import { CAN_INSPECT, processTree, procFile } from "./support/process-tree.ts";
import { median, percentile, threeDigits, timed } from "./support/statistics.ts";
import { train } from "./support/train.ts";

const RUNS_AT_ONCE = 32;
const CALLS_A_RUN = 10;
const SEARCH_EVERY_MS = 200;
const CHAIN = `for (let i = 0; i < ${CALLS_A_RUN}; i++) await mcp.lab.set({ key: "k", value: i });`;

const { values } = parseArgs({
  options: {
    only: { type: "string" },
    tools: { type: "string", default: "5000" },
    "load-seconds": { type: "string", default: "30" },
    "idle-seconds": { type: "string", default: "120" },
  },
});
if (!CAN_INSPECT) throw new Error("This benchmark reads /proc, so it needs Linux.");

function report(what: string, figure: unknown): void {
  console.log(`${what}: ${JSON.stringify(figure)} (load average ${loadavg()[0]?.toFixed(1)})`);
}

/** Sums a figure over the server's processes, by the name of the script that each runs. */
function byProcess(
  { process: { child } }: ServerHandle,
  figureOf: (pid: number) => number,
): Map<string, number> {
  const sums = new Map([["all", 0]]);
  for (const { pid } of processTree(child.pid ?? 0)) {
    const script = [...procFile(pid, "cmdline").matchAll(/([\w-]+)\.js\0/g)].at(-1)?.[1] ?? "other";
    const figure = figureOf(pid);
    for (const name of ["all", script]) sums.set(name, (sums.get(name) ?? 0) + figure);
  }
  return sums;
}

/** It divides each shared page among the processes that share it. */
function proportionalBytes(pid: number): number {
  return 1024 * Number(/^Pss:\s+(\d+)/m.exec(procFile(pid, "smaps_rollup"))?.[1] ?? 0);
}

function megabytes(server: ServerHandle): Record<string, number> {
  const sums = [...byProcess(server, proportionalBytes)];
  return Object.fromEntries(sums.map(([name, bytes]) => [name, Math.round(bytes / 2 ** 20)]));
}

function cpuMs(server: ServerHandle): Map<string, number> {
  const tree = processTree(server.process.child.pid ?? 0);
  return byProcess(server, (pid) => tree.find((listed) => listed.pid === pid)?.cpuMs ?? 0);
}

async function search(
  client: GatewayClient,
): Promise<{ ms: number; mode: string; notice?: string | undefined }> {
  const startedAt = performance.now();
  const { tools, mode, notice } = await client.discover({ intent: "list all employees" });
  if (tools.length === 0) throw new Error(`The search found nothing. ${notice}`);
  return { ms: Math.round(performance.now() - startedAt), mode, notice };
}

async function underLoad(server: ServerHandle): Promise<void> {
  const { client } = server;
  // A busy server is slow to accept many connections at once, which would count against the first search.
  await Promise.all(Array.from({ length: RUNS_AT_ONCE + 1 }, () => client.me()));
  const endsAt = Date.now() + 1000 * Number(values["load-seconds"]);
  const before = cpuMs(server);
  let runs = 0;
  const keepRunning = async (): Promise<void> => {
    for (; Date.now() < endsAt; runs++) {
      const run = await client.submit({ code: CHAIN, intent: "store ten numbers" }, { waitMs: 60_000 });
      if (run.status !== "completed") throw new Error(`A run went wrong: ${JSON.stringify(run)}`);
    }
  };
  const load = Promise.all(Array.from({ length: RUNS_AT_ONCE }, keepRunning));
  const searches = [];
  let peak = megabytes(server);
  for (; Date.now() < endsAt; await sleep(SEARCH_EVERY_MS)) {
    searches.push(await search(client));
    const now = searches.length % 5 === 0 ? megabytes(server) : peak;
    if (now["all"]! > peak["all"]!) peak = now;
  }
  await load;
  const hasCountedAll = async (): Promise<boolean> => {
    const { nodes } = await client.request<GraphView>("GET", "/v1/graph");
    return (nodes.find(({ id }) => id === "lab:set")?.uses ?? 0) >= runs;
  };
  report("Until the learner has counted every run, ms", Math.round(await timed(() => until(hasCountedAll))));
  const spent = [...cpuMs(server)].map(([name, ms]) => [
    name,
    threeDigits((ms - (before.get(name) ?? 0)) / runs),
  ]);
  report(`CPU for each of ${runs} runs, ms`, Object.fromEntries(spent));
  const times = searches.map(({ ms }) => ms);
  const withNotice = searches.filter(({ notice }) => notice).length;
  report("Searches under load", {
    of: times.length,
    p50: median(times),
    p95: percentile(times, 0.95),
    withNotice,
  });
  report("Most memory under load, MB", peak);
}

function configOf({ url }: Lab): object {
  return { mcpServers: { lab: { url } }, permissions: { lab: { approvalMode: "auto" } } };
}

async function use(lab: Lab): Promise<void> {
  await using project = new Project(configOf(lab));
  const server = await project.serve();
  report("First search of a new installation", await search(server.client));
  await train(server.client);
  await underLoad(server);
  await sleep(1000 * Number(values["idle-seconds"]));
  report("Memory when idle, MB", megabytes(server));
  report("First search after that", await search(server.client));
}

async function manyTools(lab: Lab): Promise<void> {
  await using project = new Project(configOf(lab));
  for (const when of ["of a new installation", "after a restart"]) {
    const server = await project.serve();
    report(`First search of ${values.tools} tools ${when}`, await search(server.client));
    await server.client.submit(
      { code: "await mcp.lab.tool_0({});", intent: "list them" },
      { waitMs: 60_000 },
    );
    await server.process.stop();
  }
}

const catalogue = Array.from({ length: Number(values.tools) }, (_, at) => ({
  name: `tool_${at}`,
  description: `Lists the ${at % 100 === 0 ? "employees" : "invoices"} of office ${at}, optionally filtered by their owner or date.`,
  inputSchema: { type: "object", properties: { owner: { type: "string" }, since: { type: "string" } } },
}));

for (const part of pick(["use", "many-tools"], values.only)) {
  const lab = await new Lab(part === "use" ? undefined : catalogue).listen();
  await (part === "use" ? use : manyTools)(lab).finally(() => lab.close());
}
