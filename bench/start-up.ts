// How long a user waits for the built product, on a used data folder, with and without an owner already there.
import { Lab, until } from "@reprise/testing";
import { Project } from "../tests/support/product.ts";
import { labConfig } from "../tests/support/system.ts";
import { median } from "./support/statistics.ts";
import { useFor } from "./support/use.ts";

const ROUNDS = Number(process.argv[2] ?? 7);
const EARLIER_RUNS = 200;
const HANDSHAKE = [
  {
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
  },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
];

await using held = new AsyncDisposableStack();
const lab = held.adopt(await new Lab().listen(), (server) => server.close());
const project = held.use(new Project({ ...labConfig(lab), learning: {} }));

/** A round counts as cold or warm only if the command before it did its work. */
async function prepare(command: "stop" | "runs"): Promise<void> {
  const { code, stderr } = await project.reprise([command]);
  if (code !== 0) throw new Error(`reprise ${command} failed: ${stderr}`);
}

async function timeRun(): Promise<number> {
  const startedAt = performance.now();
  const { stdout, stderr } = await project.reprise(["run", "-"], { stdin: "return 6 * 7" });
  if (stdout !== "42\n") throw new Error(`The run went wrong: ${stderr}`);
  return performance.now() - startedAt;
}

async function timeToolList(): Promise<number> {
  const startedAt = performance.now();
  const server = project.start(["mcp"]);
  for (const message of HANDSHAKE)
    server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  await until(() => server.stdout.includes('"name":"execute"'), { what: "the list of tools" });
  const elapsedMs = performance.now() - startedAt;
  server.child.stdin.end();
  await server.ended;
  // The owner that it started must be up before it can be stopped.
  await prepare("runs");
  return elapsedMs;
}

async function measure(what: string, time: () => Promise<number>, isCold: boolean): Promise<void> {
  const times = [];
  for (let round = 0; round < ROUNDS; round += 1) {
    await prepare(isCold ? "stop" : "runs");
    times.push(Math.round(await time()));
  }
  const owner = isCold ? "no owner" : "an owner running";
  console.log(`${what}, ${owner}: median ${median(times)} ms, slowest ${Math.max(...times)} ms`);
}

console.log(`reprise run, on a new data folder: ${Math.round(await timeRun())} ms`);
await prepare("stop");
const served = await project.serve();
await useFor(served.client, EARLIER_RUNS);
await served.process.stop();
for (const isCold of [true, false]) {
  await measure("reprise run", timeRun, isCold);
  await measure("reprise mcp until tools/list", timeToolList, isCold);
}
