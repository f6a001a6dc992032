import {
  type CallToolRequest,
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { RefusedError, type ServerSummary } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import { packageVersion } from "@reprise/util/package-files";
import { serveContent } from "../content/content-handlers.ts";
import { callOf } from "../elicitation/elicitor.ts";
import { InputRequiredElicitor } from "../elicitation/input-required-elicitor.ts";
import { RequestElicitor } from "../elicitation/request-elicitor.ts";
import { startOf } from "../replies/fit.ts";
import type { McpSession } from "../session/session.ts";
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
  waitMs: number,
): Promise<ToolReply> {
  if (name !== "discover" && name !== "execute" && name !== "control") {
    const message = `There is no tool ${startOf(name, NAME_CHARS_MAX)}. Find tools with discover, and call them in execute.`;
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message);
  }
  const input = normalizeInput(given);
  const call = callOf(context, [name, input], waitMs);
  try {
    return await handlers[name](input, call);
  } catch (error) {
    if (error instanceof ProtocolError) throw error;
    return errorReply(error);
  }
}

/** The low-level server, since the listed schemas are deliberately briefer than the ones that are enforced. */
export function createServer(
  session: McpSession,
  era: "legacy" | "modern",
  servers: readonly ServerSummary[],
): Server {
  const byResult = era === "modern" ? new InputRequiredElicitor(session) : undefined;
  const server = new Server(SERVER_INFO, {
    capabilities: CAPABILITIES,
    instructions: instructionsFor(servers),
    cacheHints: CACHE_HINTS,
    requestState: byResult && { verify: byResult.codec.verify },
  });
  const elicitor = byResult ?? new RequestElicitor(server, session);
  const handlers = new ToolHandlers(session, elicitor);
  server.setRequestHandler("tools/list", async () => ({ tools: toolsFor(await session.servers()) }));
  server.setRequestHandler("tools/call", ({ params }, context) =>
    callTool(handlers, params, context, session.settings.waitMs),
  );
  serveContent(server, session, elicitor);
  return server;
}
