// What the built product holds while idle, after it has run programs and searched: embedded, and each hosted service.
// Usage: npm run bench -- memory [--only embedded|hosted] [--runs 200] [--idle-seconds 70]
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import type { GatewayClient } from "@reprise/client";
import { SERVICE_NAMES } from "@reprise/server";
import { Lab, startNats, startPostgres } from "@reprise/testing";
import { Project, type ServerHandle } from "../tests/support/product.ts";
import { labConfig, untilReady } from "../tests/support/system.ts";
import { pick } from "./support/pick.ts";
import { CAN_INSPECT, processTree, residentBytes } from "./support/process-tree.ts";
import { useFor } from "./support/use.ts";

const { values } = parseArgs({
  options: {
    only: { type: "string" },
    runs: { type: "string", default: "200" },
    "idle-seconds": { type: "string", default: "70" },
  },
});
if (!CAN_INSPECT) throw new Error("This benchmark reads /proc, so it needs Linux.");

/** Of a process and its sandboxes. */
function residentMb({ process: { child, isRunning, stderr } }: ServerHandle): number {
  if (!isRunning) throw new Error(`A process has ended, and would count as nothing:\n${stderr}`);
  return Math.round(
    processTree(child.pid ?? 0).reduce((sum, { pid }) => sum + residentBytes(pid), 0) / 2 ** 20,
  );
}

async function measure(
  client: GatewayClient,
  processes: ReadonlyMap<string, ServerHandle>,
): Promise<object[]> {
  const sizes = () => [...processes.values()].map(residentMb);
  await untilReady(client.url);
  const started = sizes();
  await useFor(client, Number(values.runs));
  const used = sizes();
  await sleep(1000 * Number(values["idle-seconds"]));
  const idle = sizes();
  return [...processes.keys()].map((name, at) => ({
    process: name,
    "just started, MB": started[at],
    "just used, MB": used[at],
    "idle after that, MB": idle[at],
  }));
}

const wanted = pick(["embedded", "hosted"], values.only);
const lab = await new Lab().listen();
const config = { ...labConfig(lab), learning: {} };

async function embedded(): Promise<object[]> {
  await using project = new Project(config);
  const served = await project.serve();
  return await measure(served.client, new Map([["embedded, in all", served]]));
}

async function hosted(): Promise<object[]> {
  await using held = new AsyncDisposableStack();
  const nats = held.adopt(await startNats(), (server) => server.stop());
  const postgres = held.adopt(await startPostgres(), (server) => server.stop());
  const project = held.use(
    new Project(config, { REPRISE_NATS_URL: nats.url, REPRISE_DATABASE_URL: postgres.url }),
  );
  const processes = new Map<string, ServerHandle>();
  for (const name of SERVICE_NAMES) processes.set(name, await project.serve(["--only", name]));
  return await measure(processes.get("gateway")!.client, processes);
}

console.table((await Promise.all(wanted.map((name) => ({ embedded, hosted })[name]()))).flat());
await lab.close();
