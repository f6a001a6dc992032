// The MCP client of Reprise's executor, for the other engines, so that a call costs them all the same.
import { testContext } from "@reprise/testing";
import { Upstream, Vault } from "@reprise/upstream";
import type { JsonObject } from "@reprise/util/json";
import { TOOL_SERVER } from "./bundles.ts";
import type { Job } from "./workloads.ts";

const context = await testContext({ config: { mcpServers: { bench: TOOL_SERVER } } });
const upstream = new Upstream({
  name: "bench",
  entry: context.config.mcpServers["bench"]!,
  valueBytes: context.config.limits.valueBytes,
  sessionIdleMs: 1,
  vault: new Vault(context.bus.records, "bench", context),
  onState: () => {},
  warn: console.error,
});
await upstream.refresh();
process.once(
  "SIGTERM",
  () => void Promise.all([upstream.close(), context.close()]).finally(() => process.exit()),
);

export async function callTool(name: string, args: JsonObject): Promise<JsonObject> {
  const call = {
    tool: { name, inputSchema: {} },
    args,
    signal: new AbortController().signal,
    beforeSend: async () => {},
    ask: async () => undefined,
  };
  const result = await upstream.call(call, { run: "bench", continuesSession: false });
  if (result.kind !== "value") throw new Error(`${name} failed: ${JSON.stringify(result)}`);
  return result.value as JsonObject;
}

export async function advance({ key }: Job, from: number): Promise<number> {
  return (await callTool("advance", { key, from }))["count"] as number;
}

export async function read({ key, delayMs }: Job, index: number): Promise<string> {
  return (await callTool("read", { key, index, delayMs }))["value"] as string;
}
