// How long a person waits for the preview of 100 writes, with no reads and with a read and a diff for each.
import { startSystem } from "../tests/support/system.ts";
import { median, percentile, threeDigits, timed } from "./support/statistics.ts";

const WRITES = 100;
const ROUNDS = 20;
const LINES = 200;

const system = await startSystem();
const text = Array.from({ length: LINES }, (_, line) => `const before${line} = oldName(${line});`).join("\n");
for (let key = 0; key <= WRITES; key++) await system.lab.call("set", { key, value: text });

async function report(what: string, work: () => Promise<unknown>): Promise<void> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await timed(work));
  const figures = [times[0]!, median(times), percentile(times, 0.95)].map(threeDigits);
  console.log(`${what.padEnd(40)} first ${figures[0]} ms  p50 ${figures[1]} ms  p95 ${figures[2]} ms`);
}

async function measure(what: string, body: string): Promise<void> {
  const run = await system.run(`for (let key = 0; key <= ${WRITES}; key++) { ${body} }`);
  await report(what, async () => {
    const { calls, complete } = await system.client.preview(run.id, run.pending[0]!.id);
    if (calls.length !== WRITES || !complete) throw new Error(`The preview has ${calls.length} calls.`);
  });
}

await measure("100 writes", `await mcp.gated.set({ key, value: "x" });`);
await measure(
  "100 reads of 6 KB, writes and diffs",
  `const { value } = await mcp.gated.get({ key });
   await mcp.gated.set({ key, value: value.replace("oldName(7)", "newName(7)") });`,
);

const readsAlone = `for (let key = 0; key <= ${WRITES}; key++) await mcp.gated.get({ key });`;
await report("those reads alone, in a dry run", () => system.client.dryRun({ code: readsAlone }));
await system.stop();
