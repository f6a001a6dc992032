import {
  type CallToolRequest,
  type CallToolResult,
  McpServer,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { type DirectoryEntry, OWN_TOOL_NAMES, RefusedError } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import type { JsonObject } from "@reprise/util/json";
import { packageVersion } from "@reprise/util/package-files";
import { serveContent } from "../content/content-handlers.ts";
import { callOf } from "../elicitation/elicitor.ts";
import { InputRequiredElicitor } from "../elicitation/input-required-elicitor.ts";
import { RequestElicitor } from "../elicitation/request-elicitor.ts";
import { programProgress, ProgressReporter, toolProgress } from "../notices/progress-reporter.ts";
import { startOf } from "../replies/fit.ts";
import type { McpSession } from "../session/session.ts";
import { RunTasks } from "../tasks/run-tasks.ts";
import { normalizeInput } from "./normalize-input.ts";
import { instructionsFor } from "./server-list.ts";
import { ToolHandlers, type ToolReply } from "./tool-handlers.ts";
import { toolsFor } from "./tools.ts";

const ERROR_CHARS_MAX = 3000;
const NAME_CHARS_MAX = 100;
/** Every list depends on the key, and a saved configuration changes it at once. */
const PRIVATE = { ttlMs: 0, cacheScope: "private" } as const;
const CACHE_HINTS = {
  "server/discover": PRIVATE,
  "tools/list": PRIVATE,
  "prompts/list": PRIVATE,
  "resources/list": PRIVATE,
  "resources/templates/list": PRIVATE,
  "resources/read": PRIVATE,
};
/** All of them, since a server that has one may be added at any time. */
const CAPABILITIES = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
};
const SERVER_INFO = { name: "reprise", title: "Reprise", version: packageVersion() };

function errorReply(error: unknown): CallToolResult {
  const text = error instanceof RefusedError ? `${error.code}: ${error.message}` : messageOf(error);
  return { content: [{ type: "text", text: startOf(text, ERROR_CHARS_MAX) }], isError: true };
}

async function callTool(
  handlers: ToolHandlers,
  { name, arguments: given = {} }: CallToolRequest["params"],
  context: ServerContext,
  { agent, settings }: McpSession,
): Promise<ToolReply> {
  const own = OWN_TOOL_NAMES.find((one) => one === name);
  const input = own ? normalizeInput(given) : given;
  using progress = new ProgressReporter(agent, context, own ? programProgress : toolProgress);
  const call = { ...callOf(context, [name, input], settings.waitMs), progress };
  try {
    return await (own ? handlers[own](input, call) : handlers.exposed(name, input as JsonObject, call));
  } catch (error) {
    if (error instanceof ProtocolError) throw error;
    if (own || !(error instanceof RefusedError) || error.code !== "not_found") return errorReply(error);
    const message = `There is no tool ${startOf(name, NAME_CHARS_MAX)}. Find tools with discover, and call them in execute.`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
}

/** Its handlers are low-level ones, since the listed schemas are deliberately briefer than the ones that are enforced. */
export function createServer(
  session: McpSession,
  era: "legacy" | "modern",
  servers: readonly DirectoryEntry[],
): McpServer {
  const byResult = era === "modern" ? new InputRequiredElicitor(session) : undefined;
  const product = new McpServer(SERVER_INFO, {
    instructions: instructionsFor(servers),
    cacheHints: CACHE_HINTS,
    extensions: era === "modern" ? [new RunTasks(session)] : [],
    requestState: byResult && { verify: byResult.codec.verify },
  });
  // Over HTTP, the SDK holds a call's Mcp-Param headers against this schema.
  product.toolInputSchemaJson = (wanted) =>
    servers.flatMap(({ exposed = [] }) => exposed).find(({ name }) => name === wanted)?.inputSchema;
  const { server } = product;
  server.registerCapabilities(CAPABILITIES);
  const elicitor = byResult ?? new RequestElicitor(server, session);
  const handlers = new ToolHandlers(session, elicitor, server);
  server.setRequestHandler("tools/list", async () => ({ tools: toolsFor(await session.servers()) }));
  server.setRequestHandler("tools/call", ({ params }, context) =>
    callTool(handlers, params, context, session),
  );
  serveContent(server, session, elicitor);
  return product;
}
