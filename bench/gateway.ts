// What the gateway adds to a run: the time from submitting a trivial program to its result, by each way in.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { OPERATOR_KEY, startSystem } from "../tests/support/system.ts";

const WARM_UP = 30;
const ROUNDS = Number(process.argv[2] ?? 300);
const code = "return 1;";

async function measure(what: string, act: (round: number) => Promise<unknown>): Promise<void> {
  const times: number[] = [];
  for (let round = -WARM_UP; round < ROUNDS; round++) {
    const start = performance.now();
    await act(round);
    if (round >= 0) times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  const at = (share: number): string => (times[Math.floor(times.length * share)] ?? 0).toFixed(2);
  console.log(`${what.padEnd(36)} p50 ${at(0.5)} ms  p95 ${at(0.95)} ms`);
}

const system = await startSystem();
const { client } = system;
const mcp = new Client({ name: "bench", version: "1" }, { versionNegotiation: { mode: "auto" } });
const requestInit = { headers: { authorization: `Bearer ${OPERATOR_KEY}` } };
await mcp.connect(new StreamableHTTPClientTransport(new URL(`${client.url}/mcp`), { requestInit }));
const { id } = await system.run(code);

await measure("an authenticated request", () => client.me());
await measure("reading an ended run", () => client.run(id));
await measure("submit to result, HTTP", () => system.run(code));
await measure("the same, with an idempotency key", (round) =>
  client.submit({ code }, { waitMs: 60_000, idempotencyKey: String(round) }),
);
await measure("submit to result, MCP over HTTP", () =>
  mcp.callTool({ name: "execute", arguments: { code } }),
);

await mcp.close();
await system.stop();
