// What the late approvals of a long loop cost beside the early ones, in the built product over HTTP.
// Usage: node scripts/bench.ts approvals [--nats]
import { Lab, startNats } from "@reprise/testing";
import { Project } from "../tests/support/product.ts";
import { labConfig } from "../tests/support/system.ts";
import { childrenCpuMs } from "./support/process-tree.ts";
import { median, threeDigits, timed } from "./support/statistics.ts";
import { train } from "./support/train.ts";

const APPROVALS = 400;
const WINDOW = 40;
const LOOPS = 3;
const WAIT = { waitMs: 60_000 };
const CODE = `for (let i = 0; i < ${APPROVALS}; i++) await mcp.gated.set({ key: "k" + i, value: i });`;

await using held = new AsyncDisposableStack();
const lab = held.adopt(await new Lab().listen(), (server) => server.close());
const nats = process.argv.includes("--nats") ? held.adopt(await startNats(), (it) => it.stop()) : undefined;
const project = held.use(new Project(labConfig(lab)));
const { client } = await project.serve([], nats && { REPRISE_NATS_URL: nats.url });
await train(client);

// The first loop flatters the ratio, since its early approvals run code that is not yet optimised.
for (let loop = 1; loop <= LOOPS; loop++) {
  let run = await client.submit({ code: CODE }, WAIT);
  const approve = async (): Promise<void> => {
    run = await client.decide(run.id, run.pending[0]!.id, { action: "approve" }, WAIT);
  };
  const windows = [];
  while (windows.length < APPROVALS / WINDOW) {
    const cpuBeforeMs = childrenCpuMs();
    const times = [];
    while (times.length < WINDOW) times.push(await timed(approve));
    windows.push({ ms: median(times), cpuMs: (childrenCpuMs() - cpuBeforeMs) / WINDOW });
  }
  if (run.status !== "completed") throw new Error(`The run is ${run.status}.`);
  const [first, last] = [windows[0]!, windows.at(-1)!];
  const compare = (key: "ms" | "cpuMs"): string =>
    `${threeDigits(first[key])} and ${threeDigits(last[key])} ms (${threeDigits(last[key] / first[key])} times)`;
  console.log(`Loop ${loop}, the first and last ${WINDOW}: median ${compare("ms")}, CPU ${compare("cpuMs")}`);
  await train(client);
}
