// The SDK's HTTP transports. They are given no auth provider, since with one they would repeat requests by themselves.
import {
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import type { HttpServer } from "@reprise/config";
import { HttpStatusError } from "../errors.ts";
import { currentFlight } from "../flight.ts";
import type { Authorizer } from "../oauth/authorizer.ts";
import type { Fetch } from "./http-client.ts";

/** What another process needs to go on with a Streamable HTTP session. A server that keeps none gives no id. */
export interface SessionHandle {
  readonly sessionId?: string | undefined;
  readonly protocolVersion?: string | undefined;
}

export interface HttpAccess {
  readonly fetch: Fetch;
  readonly authorizer: Authorizer | undefined;
  readonly handle?: SessionHandle | undefined;
}

async function complaintIn(response: Response): Promise<string> {
  const text = await response.text();
  try {
    const { message } = JSON.parse(text).error;
    return typeof message === "string" ? message : text;
  } catch {
    return text;
  }
}

/** Adds the token. A call that meets a stale one is not repeated here: its sender must check its lease first. */
function serverFetch(fetch: Fetch, authorizer: Authorizer | undefined): Fetch {
  const send = (
    url: string | URL,
    init: RequestInit | undefined,
    token: string | undefined,
  ): Promise<Response> => {
    if (token === undefined) return fetch(url, init);
    const headers = new Headers(init?.headers);
    headers.set("authorization", `Bearer ${token}`);
    return fetch(url, { ...init, headers });
  };
  return async (url, init) => {
    const isCall = init?.method === "POST" && currentFlight.getStore() !== undefined;
    const token = authorizer?.token;
    const response = await send(url, init, token);
    if (response.status === 401 && authorizer) {
      await authorizer.renew(token, response);
      if (!isCall) return send(url, init, authorizer.token);
    }
    if (isCall && response.status >= 400)
      throw new HttpStatusError(response.status, await complaintIn(response));
    return response;
  };
}

/** Ties a call's request to its flight, and keeps every other message out of that flight's scope. */
function trackingFlights<Kind extends Transport>(transport: Kind): Kind {
  const send: Transport["send"] = transport.send.bind(transport);
  transport.send = (message, options) => {
    const flight =
      "method" in message && message.method === "tools/call" ? currentFlight.getStore() : undefined;
    if (!flight) return currentFlight.exit(() => send(message, options));
    const onRequestStreamEnd = flight.watchRequest();
    return send(message, {
      ...options,
      requestSignal: options?.requestSignal ?? flight.signal,
      onRequestStreamEnd,
    });
  };
  return transport;
}

export function httpTransport(
  kind: "http" | "sse",
  server: HttpServer,
  { fetch, authorizer, handle }: HttpAccess,
): Transport {
  const options = { fetch: serverFetch(fetch, authorizer), requestInit: { headers: server.headers } };
  if (kind === "http")
    return trackingFlights(
      new StreamableHTTPClientTransport(new URL(server.url), {
        ...options,
        ...(handle?.sessionId && handle),
      }),
    );
  const transport = new SSEClientTransport(new URL(server.url), options);
  // The stream is the session. Left alone it would reconnect, to a new session that nobody has initialised.
  transport.onerror = (error) => {
    if (error instanceof SseError) queueMicrotask(() => void transport.close());
  };
  return trackingFlights(transport);
}
