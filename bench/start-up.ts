// How long a user waits for the built product, on a used data folder, with and without an owner already there.
import { until } from "@reprise/testing";
import { Project } from "../tests/support/product.ts";

const ROUNDS = Number(process.argv[2] ?? 7);
const HANDSHAKE = [
  {
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
  },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
];

await using project = new Project({});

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
  await project.reprise(["runs"]);
  return elapsedMs;
}

async function measure(what: string, time: () => Promise<number>, isCold: boolean): Promise<void> {
  const times = [];
  for (let round = 0; round < ROUNDS; round += 1) {
    await project.reprise([isCold ? "stop" : "runs"]);
    times.push(Math.round(await time()));
  }
  times.sort((a, b) => a - b);
  const owner = isCold ? "no owner" : "an owner running";
  console.log(`${what}, ${owner}: median ${times[Math.floor(ROUNDS / 2)]} ms, slowest ${times.at(-1)} ms`);
}

console.log(`reprise run, on a new data folder: ${Math.round(await timeRun())} ms`);
for (const isCold of [true, false]) {
  await measure("reprise run", timeRun, isCold);
  await measure("reprise mcp until tools/list", timeToolList, isCold);
}
