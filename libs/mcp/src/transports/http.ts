import type { IncomingMessage, ServerResponse } from "node:http";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { createServer } from "../server/server.ts";
import type { McpSession } from "../session/session.ts";

export interface HttpEndpoint {
  /** The caller has checked the key, Host and Origin, and has read the body. */
  handle(
    session: McpSession,
    request: IncomingMessage,
    response: ServerResponse,
    body: unknown,
  ): Promise<void>;
  close(): Promise<void>;
}

/** Streamable HTTP for both revisions. It keeps nothing between requests, so any replica can answer any of them. */
export async function createHttpEndpoint(onError: (error: Error) => void): Promise<HttpEndpoint> {
  // Not needed on stdio, which should start quickly.
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  const handler = createMcpHandler(
    ({ era, authInfo }) => createServer(authInfo?.extra?.session as McpSession, era),
    {
      onerror: onError,
    },
  );
  const serve = toNodeHandler(handler, { onerror: onError });
  return {
    handle(session, request, response, body) {
      // The SDK hands this on to the factory untouched. The key itself stays out of it.
      const auth = { token: "", clientId: session.identity, scopes: [], extra: { session } };
      return serve(Object.assign(request, { auth }), response, body);
    },
    close: handler.close,
  };
}
