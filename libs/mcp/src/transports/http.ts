import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createMcpHandler, isInitializeRequest, type McpServerFactory } from "@modelcontextprotocol/server";
import { OWN_TOOL_NAMES } from "@reprise/contracts";
import { NoticeFeed } from "../notices/notice-feed.ts";
import { eventOf, listenIn, notificationOf, refusalOfListen } from "../notices/notifications.ts";
import { createServer } from "../server/server.ts";
import type { HttpSession } from "../session/session.ts";

const SESSION_HEADER = "mcp-session-id";
const KEEP_ALIVE_MS = 15_000;

interface Exchange {
  readonly session: HttpSession;
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly body: unknown;
  /** Aborts when the client goes away, its key is revoked or the gateway stops. */
  readonly signal: AbortSignal;
}

export interface HttpEndpoint {
  /** The caller has checked the key, Host and Origin, and has read the body. */
  handle(exchange: Exchange): Promise<void>;
  close(): Promise<void>;
}

const untilAborted = (signal: AbortSignal): Promise<unknown> =>
  new Promise((resolve) => (signal.aborted ? resolve(undefined) : signal.addEventListener("abort", resolve)));

const factory: McpServerFactory = async ({ era, authInfo }) => {
  const { session, body } = (authInfo?.extra ?? {}) as Pick<Exchange, "session" | "body">;
  const { method, params } = (body ?? {}) as { method?: unknown; params?: { name?: unknown } };
  const isHandshake = method === "initialize" || method === "server/discover";
  const hasParamHeaders =
    era === "modern" && method === "tools/call" && !OWN_TOOL_NAMES.some((name) => name === params?.name);
  return createServer(session, era, isHandshake || hasParamHeaders ? await session.servers() : []);
};

/** Before 2026-07-28, notices go on a stream that the client opens with GET. */
async function streamNotices({ session, response, signal }: Exchange): Promise<void> {
  const feed = new NoticeFeed(session.agent, (notice) => {
    const notification = notificationOf(notice);
    if (notification && response.headersSent && !response.writableNeedDrain)
      response.write(`event: message\ndata: ${JSON.stringify({ jsonrpc: "2.0", ...notification })}\n\n`);
  });
  let keepAlive: NodeJS.Timeout | undefined;
  let stop: (() => Promise<void>) | undefined;
  try {
    stop = await session.subscriptions.watch((uris) => feed.follow(uris));
    response
      .writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" })
      .flushHeaders();
    keepAlive = setInterval(() => response.write(": waiting\n\n"), KEEP_ALIVE_MS);
    await untilAborted(signal);
  } finally {
    clearInterval(keepAlive);
    feed.close();
    await stop?.();
  }
  response.end();
}

/** Streamable HTTP for both revisions. It keeps nothing between requests, so any replica can answer any of them. */
export async function createHttpEndpoint(onerror: (error: Error) => void): Promise<HttpEndpoint> {
  // Not needed on stdio, which should start quickly.
  const { toNodeHandler } = await import("@modelcontextprotocol/node");
  const common = createMcpHandler(factory, { onerror });

  function serve(handler: typeof common, { session, request, response, body }: Exchange): Promise<void> {
    // The SDK hands this on to the factory untouched. The key itself stays out of it.
    const auth = { token: "", clientId: session.identity, scopes: [], extra: { session, body } };
    return toNodeHandler(handler, { onerror })(Object.assign(request, { auth }), response, body);
  }

  /** A handler tells all its listeners of every event, so each listener has its own. */
  async function listen(exchange: Exchange, uris: readonly string[]): Promise<void> {
    const handler = createMcpHandler(factory, { onerror });
    const feed = new NoticeFeed(exchange.session.agent, (notice) => {
      const event = eventOf(notice);
      if (event && !exchange.response.writableNeedDrain) handler.bus.publish(event);
    });
    try {
      await feed.follow(uris);
      void untilAborted(exchange.signal).then(handler.close);
      await serve(handler, exchange);
    } finally {
      feed.close();
    }
  }

  return {
    async handle(exchange) {
      const { session, request, response, body } = exchange;
      const hasSession = request.headers[SESSION_HEADER] !== undefined;
      if (hasSession && request.method === "GET") return streamNotices(exchange);
      if (hasSession && request.method === "DELETE") {
        await session.subscriptions.update(() => []);
        return void response.writeHead(200).end();
      }
      // The id only ties a client's subscriptions to its stream, so it never expires.
      if (isInitializeRequest(body)) response.setHeader(SESSION_HEADER, randomUUID());
      const wanted = listenIn(body);
      if (!wanted) return serve(common, exchange);
      const refusal = refusalOfListen(wanted.id, wanted.uris);
      if (!refusal) return listen(exchange, wanted.uris);
      response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(refusal));
    },
    close: common.close,
  };
}
