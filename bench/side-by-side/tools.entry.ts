// The MCP server that every engine calls. It is on stdio, the cheapest way, so that the engines' own cost shows.
import { setTimeout as sleep } from "node:timers/promises";
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { valueAt } from "./workloads.ts";

const counts = new Map<string, number>();

const reply = (value: Record<string, unknown>): CallToolResult => ({
  content: [{ type: "text", text: JSON.stringify(value) }],
  structuredContent: value,
});

serveStdio(() => {
  const server = new McpServer({ name: "bench", version: "1" });
  server.registerTool(
    "advance",
    {
      description: "Add one to a counter, given its present value",
      inputSchema: z.object({ key: z.string(), from: z.number() }),
    },
    ({ key, from }) => {
      const count = counts.get(key) ?? 0;
      if (from !== count) throw new Error(`The counter is at ${count}, not ${from}.`);
      counts.set(key, count + 1);
      return reply({ count: count + 1 });
    },
  );
  server.registerTool(
    "read",
    {
      description: "Look a value up, slowly",
      inputSchema: z.object({ key: z.string(), index: z.number(), delayMs: z.number() }),
      annotations: { readOnlyHint: true },
    },
    async ({ key, index, delayMs }) => {
      await sleep(delayMs);
      return reply({ value: valueAt(key, index) });
    },
  );
  return server;
});
