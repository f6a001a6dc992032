import { createHash } from "node:crypto";
import {
  type CallToolRequest,
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { RefusedError } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import { canonicalJson } from "@reprise/util/json";
import { packageVersion } from "@reprise/util/package-files";
import type { ToolCall } from "../elicitation/elicitor.ts";
import { InputRequiredElicitor } from "../elicitation/input-required-elicitor.ts";
import { RequestElicitor } from "../elicitation/request-elicitor.ts";
import { startOf } from "../replies/fit.ts";
import type { McpSession } from "../session/session.ts";
import { normalizeInput } from "./normalize-input.ts";
import { ToolHandlers, type ToolReply } from "./tool-handlers.ts";
import { TOOLS } from "./tools.ts";

const ERROR_CHARS_MAX = 3000;
const NAME_CHARS_MAX = 100;
/** The three tools are the same for everyone, until Reprise is upgraded. */
const UNCHANGING = { ttlMs: 3_600_000, cacheScope: "public" } as const;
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
  const deadline = Date.now() + waitMs;
  const call: ToolCall = {
    context,
    digest: () =>
      createHash("sha256")
        .update(canonicalJson([name, input]))
        .digest("base64url"),
    waiting: () => ({ waitMs: Math.max(0, deadline - Date.now()), signal: context.mcpReq.signal }),
  };
  try {
    return await handlers[name](input, call);
  } catch (error) {
    if (error instanceof ProtocolError) throw error;
    return errorReply(error);
  }
}

/** The low-level server, since the listed schemas are deliberately briefer than the ones that are enforced. */
export function createServer(session: McpSession, era: "legacy" | "modern"): Server {
  const byResult = era === "modern" ? new InputRequiredElicitor(session) : undefined;
  const server = new Server(SERVER_INFO, {
    capabilities: { tools: {} },
    cacheHints: { "tools/list": UNCHANGING, "server/discover": UNCHANGING },
    requestState: byResult && { verify: byResult.codec.verify },
  });
  const handlers = new ToolHandlers(session, byResult ?? new RequestElicitor(server, session));
  server.setRequestHandler("tools/list", () => ({ tools: [...TOOLS] }));
  server.setRequestHandler("tools/call", ({ params }, context) =>
    callTool(handlers, params, context, session.settings.waitMs),
  );
  return server;
}
