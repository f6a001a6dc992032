// How long checking a program of 30 lines takes with 5,000 tools in the catalogue, as a service that asks sees it.
import { compilerQueries, DEFAULT_LIMITS, DEFAULT_TENANT } from "@reprise/contracts";
import { startAnalyzer } from "@reprise/services/analyzer";
import { testContext } from "@reprise/testing";
import type { JsonObject } from "@reprise/util/json";
import { listTools } from "./support/catalogue.ts";
import { percentile, threeDigits, timed } from "./support/statistics.ts";

const [SERVERS, TOOLS_PER_SERVER] = [50, 100];
const [WARM_UPS, SAMPLES] = [30, 200];
const TOOLS_PER_PROGRAM = 6;

const closed = (properties: JsonObject): JsonObject => ({
  type: "object",
  properties,
  additionalProperties: false,
});
const [text, number] = [{ type: "string" }, { type: "number" }];
const row = closed({
  id: text,
  total: number,
  owner: closed({ name: text }),
  tags: { type: "array", items: text },
});
const tools = Array.from({ length: SERVERS * TOOLS_PER_SERVER }, (_, at) => ({
  server: `s${at % SERVERS}`,
  name: `list_${at}`,
  description: "Lists rows.",
  inputSchema: closed({ query: text, limit: number }),
  outputSchema: closed({ rows: { type: "array", items: row }, next: text }),
}));

/** Each program is new, and calls other tools. Five lines for each tool have one mistake, which only TypeScript finds. */
function programOf(serial: number): string {
  return Array.from({ length: TOOLS_PER_PROGRAM }, (_, i) => {
    const { server, name } = tools[serial * TOOLS_PER_PROGRAM + i]!;
    return `const page${i} = await mcp.${server}.${name}({ query: args.query, limit: 10 });
const large${i} = page${i}.rows.filter((row: Row) => row.total > 100 && row.tags.includes("open"));
const sum${i} = large${i}.reduce((sum, row) => sum + row.total, 0);
const names${i} = large${i}.map((row) => row.owner.email).join(", ");
for (const { id } of large${i}) console.log(id, sum${i}, names${i});`;
  }).join("\n");
}

const context = await testContext();
await listTools(context, tools);
const analyzer = await startAnalyzer(context);

function check(serial: number): Promise<number> {
  const program = { kind: "code" as const, code: programOf(serial) };
  return timed(async () => {
    const request = { tenant: DEFAULT_TENANT, program, limits: DEFAULT_LIMITS };
    const { diagnostics } = await context.messenger.ask(compilerQueries.check, request);
    if (diagnostics.length !== TOOLS_PER_PROGRAM) throw new Error(`Found ${JSON.stringify(diagnostics)}`);
  });
}

console.log(`The first check, with its worker's start: ${threeDigits(await check(0))} ms`);
for (let serial = 1; serial <= WARM_UPS; serial++) await check(serial);
const times: number[] = [];
const before = process.cpuUsage();
for (let sample = 1; sample <= SAMPLES; sample++) times.push(await check(WARM_UPS + sample));
const { user, system } = process.cpuUsage(before);
const [p50, p95] = [0.5, 0.95].map((share) => threeDigits(percentile(times, share)));
const cpuMs = threeDigits((user + system) / 1000 / SAMPLES);
console.log(`Warm: p50 ${p50} ms, p95 ${p95} ms, and a mean of ${cpuMs} ms of CPU on all threads`);
await analyzer.stop();
await context.close();
