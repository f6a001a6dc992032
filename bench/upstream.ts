// What Reprise adds to each upstream call. `npm run bench -- upstream [CALLS]` sets the length of the chain.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parseConfig } from "@reprise/config";
import { SchemaChecker } from "@reprise/schema";
import { Lab, tempFolder, testContext } from "@reprise/testing";
import { Upstream, Vault } from "@reprise/upstream";
import type { JsonObject } from "@reprise/util/json";
import { packageRoot } from "@reprise/util/package-files";

const CALLS = Number(process.argv[2] ?? 1000);
const ROUNDS = 5;
const LARGE_BYTES = 4_000_000;

interface Case {
  readonly title: string;
  readonly entry: object;
  readonly transport: () => Transport;
  readonly tool: string;
  readonly args: JsonObject;
  readonly calls: number;
}

async function msEach(times: number, work: () => unknown): Promise<number> {
  const start = performance.now();
  for (let done = 0; done < times; done += 1) await work();
  return (performance.now() - start) / times;
}

const median = (samples: number[]): number =>
  samples.toSorted((a, b) => a - b)[Math.floor(samples.length / 2)] ?? NaN;

/** The two take turns, so that a busy machine slows both alike. */
async function compare({ title, entry, transport, tool, args, calls }: Case, vault: Vault): Promise<object> {
  const { mcpServers, limits } = parseConfig({ mcpServers: { server: entry } });
  const options = {
    name: "server",
    entry: mcpServers.server!,
    valueBytes: limits.valueBytes,
    sessionIdleMs: 1,
    vault,
  };
  const upstream = new Upstream({ ...options, onState: () => {}, warn: console.error });
  const client = new Client({ name: "bench", version: "1" });
  await Promise.all([upstream.refresh(), client.connect(transport())]);
  const call = {
    tool: { name: tool, inputSchema: {} },
    args,
    signal: new AbortController().signal,
    beforeSend: async () => {},
    ask: async () => undefined,
  };
  const [plain, ours]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round += 1) {
    plain.push(await msEach(calls, () => client.callTool({ name: tool, arguments: args })));
    ours.push(
      await msEach(calls, async () => {
        const result = await upstream.call(call, { run: "bench", continuesSession: false });
        if (result.kind !== "value") throw new Error(JSON.stringify(result));
      }),
    );
  }
  await Promise.all([upstream.close(), client.close()]);
  const [sdkMs, repriseMs] = [median(plain), median(ours)];
  return {
    case: title,
    "SDK alone, ms": sdkMs.toFixed(3),
    "Reprise, ms": repriseMs.toFixed(3),
    ratio: (repriseMs / sdkMs).toFixed(2),
  };
}

const [context, lab, folder] = [await testContext(), await new Lab().listen(), tempFolder("bench")];
const path = join(folder.path, "large.txt");
writeFileSync(path, "x".repeat(LARGE_BYTES));
const files = {
  command: process.execPath,
  args: [
    join(packageRoot, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
    folder.path,
  ],
};
const stdio = { entry: files, transport: () => new StdioClientTransport({ ...files, stderr: "ignore" }) };
const http = {
  entry: { url: lab.url },
  transport: () => new StreamableHTTPClientTransport(new URL(lab.url)),
};
const cases: Case[] = [
  { title: "HTTP, small", ...http, tool: "echo", args: { value: 1 }, calls: CALLS },
  { title: "stdio, small", ...stdio, tool: "list_allowed_directories", args: {}, calls: CALLS },
  { title: "HTTP, 4 MB", ...http, tool: "big", args: { bytes: LARGE_BYTES }, calls: 2 },
  { title: "stdio, 4 MB", ...stdio, tool: "read_text_file", args: { path }, calls: 2 },
];

const rows: object[] = [];
for (const one of cases) rows.push(await compare(one, new Vault(context.bus.records, "bench", context)));
console.log(`One call after another; the median of ${ROUNDS} rounds.`);
console.table(rows);
const idSchemas: Record<string, JsonObject> = {
  "a plain schema": { type: "string" },
  "a schema with a pattern": { pattern: "^a" },
};
const inputs = new SchemaChecker({ subject: "input", checksFormats: false });
for (const [title, id] of Object.entries(idSchemas)) {
  const schema = { type: "object", properties: { id }, required: ["id"] };
  inputs.check(schema, { id: "a" });
  console.log(
    `Checking arguments against ${title}: ${(await msEach(CALLS, () => inputs.check(schema, { id: "a" }))).toFixed(4)} ms`,
  );
}
await Promise.all([lab.close(), context.close()]);
folder.remove();
