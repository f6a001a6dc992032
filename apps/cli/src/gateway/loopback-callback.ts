import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { within } from "@reprise/util/waiting";

const REPLY_WAIT_MS = 1000;

interface Visit {
  readonly query: URLSearchParams;
  /** Shows the browser a line of text. */
  reply(text: string): Promise<void>;
}

export interface LoopbackCallback extends Disposable {
  readonly url: string;
  /** Any web page can aim a request here, so one without this `state` is ignored. */
  visitWith(state: string | null): Promise<Visit>;
}

async function reply(response: ServerResponse, text: string): Promise<void> {
  response.end(text);
  if (!response.closed) await within(once(response, "close"), REPLY_WAIT_MS);
}

/** An address on this machine for a browser to come back to from a sign-in. */
export async function listenForCallback(port = 0): Promise<LoopbackCallback> {
  const visit = Promise.withResolvers<Visit>();
  let expected: string | null | undefined;
  const server = createServer((request, response) => {
    const url = URL.parse(request.url ?? "", "http://127.0.0.1");
    response.setHeader("content-type", "text/plain; charset=utf-8").setHeader("connection", "close");
    if (url?.pathname === "/callback" && url.searchParams.get("state") === expected)
      visit.resolve({ query: url.searchParams, reply: (text) => reply(response, text) });
    else response.writeHead(404).end("This is not the sign-in that Reprise is waiting for.");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  // A fixed port means a client registered in advance, and other MCP clients have those registered under this name.
  const host = port === 0 ? "127.0.0.1" : "localhost";
  return {
    url: `http://${host}:${(server.address() as AddressInfo).port}/callback`,
    visitWith(state) {
      expected = state;
      return visit.promise;
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}
