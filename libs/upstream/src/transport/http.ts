// The SDK's HTTP transports. They are given no auth provider, since with one they would repeat requests by themselves.
import { AsyncLocalStorage } from "node:async_hooks";
import {
  type RequestId,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { HttpServer } from "@reprise/config";
import { currentCall } from "../call/active-call.ts";
import type { Fetch } from "../network/http-client.ts";
import { MessageReader } from "../protocol/message-reader.ts";
import type { Redactor } from "../secrets/redactor.ts";
import type { SessionCookies } from "./cookies.ts";
import { DeferredResponse, withEventsRead } from "./http-replies.ts";
import { type Purpose, type ServerAccess, ServerFetch } from "./server-fetch.ts";

/** What another process needs to go on with a Streamable HTTP session. A server that keeps none gives no id. */
export interface SessionHandle {
  readonly sessionId?: string | undefined;
  readonly protocolVersion?: string | undefined;
  readonly cookies?: string | undefined;
}

export interface HttpAccess extends ServerAccess {
  readonly redactor: Redactor;
  readonly handle?: SessionHandle | undefined;
}

/** The request that a `fetch` is made for, or whose stream it resumes. */
const currentRequest = new AsyncLocalStorage<RequestId>();

function readingFetch(kind: "http" | "sse", server: ServerFetch, reader: MessageReader): Fetch {
  let isListening = Promise.resolve(false);
  let mayListen = true;
  return async (url, init = {}) => {
    const { method = "GET" } = init;
    // The older transport opens its stream in the scope of whoever connects.
    const id = kind === "sse" && method === "GET" ? undefined : currentRequest.getStore();
    if (method === "GET" && id === undefined && !mayListen) return new Response(null, { status: 405 });
    const onOversize = (): void => {
      if (id !== undefined || kind === "sse") reader.failAsOversize(id);
      // The SDK would open the stream again, and read the same event without end.
      else mayListen = false;
    };
    const isRequest = method === "POST" && id !== undefined;
    const isSetup = isRequest || (kind === "sse" && method === "GET");
    const purpose: Purpose = isRequest && currentCall.getStore() ? "call" : isSetup ? "setup" : "other";
    const fetching = server.fetch(url, init, purpose);
    if (method === "GET" && id === undefined)
      isListening = fetching.then(({ body }) => body !== null).catch(() => false);
    const response = await fetching;
    if (!response.ok || method === "DELETE") return response;

    // Only an event stream has a `body`.
    const { body, status } = response;
    if (method === "GET") return body ? withEventsRead(response, body, reader, id, onOversize) : response;
    if (kind === "http" && id !== undefined) {
      if (body) return withEventsRead(response, body, reader, id, onOversize);
      const text = await response.text();
      // A server that only accepts the request may answer on the stream that we listen to.
      const mayFollow = status === 202 && mayListen && (await isListening);
      return new DeferredResponse(response, () => {
        reader.read(text, id);
        if (!mayFollow) reader.finish(id, `it is HTTP ${status} with no answer in it`);
      });
    }
    // Any success will do here, but the SDK starts to listen only after a 202.
    void body?.cancel().catch(() => {});
    return new Response(null, { status: 202 });
  };
}

/** Ties a call's requests to its `ActiveCall`, and keeps every other message out of that call's scope. */
function trackRequests(transport: Transport, reader: MessageReader): void {
  const send: Transport["send"] = transport.send.bind(transport);
  transport.send = (message, options) => {
    reader.noteSent(message);
    if (!("method" in message && "id" in message))
      return currentCall.exit(() => currentRequest.exit(() => send(message, options)));
    const { id, method } = message;
    const active =
      method === "tools/call" || method.startsWith("tasks/") ? currentCall.getStore() : undefined;
    const forget = (): void => reader.forget(id);
    options?.requestSignal?.addEventListener("abort", forget);
    const tracked = {
      ...options,
      requestSignal: options?.requestSignal ?? active?.signal,
      onRequestStreamEnd: () => reader.finish(id),
    };
    const sendTracked = (): Promise<void> => currentRequest.run(id, () => send(message, tracked));
    const sending = active ? sendTracked() : currentCall.exit(sendTracked);
    sending.catch(forget);
    return sending;
  };
}

export function httpTransport(
  kind: "http" | "sse",
  server: HttpServer,
  access: HttpAccess,
  cookies: SessionCookies,
): Transport {
  const reader = new MessageReader((message) => transport.onmessage?.(message), access.redactor);
  const fetch = readingFetch(kind, new ServerFetch(server, access, cookies), reader);
  const options = { fetch, requestInit: { headers: server.headers } };
  const { sessionId, protocolVersion } = access.handle ?? {};
  const url = new URL(server.url);
  const transport: Transport =
    kind === "http"
      ? new StreamableHTTPClientTransport(url, {
          ...options,
          ...(sessionId && { sessionId, protocolVersion }),
        })
      : new SSEClientTransport(url, options);
  // The older transport's stream is the session. Left alone it would reconnect, to one that nobody has initialised.
  transport.onerror = (error) => {
    if (error instanceof SseError) queueMicrotask(() => void transport.close());
  };
  trackRequests(transport, reader);
  return transport;
}
