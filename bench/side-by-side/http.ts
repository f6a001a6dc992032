// The boundary at which every engine is timed: one JSON request over a kept connection on loopback.
import { once } from "node:events";
import { createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo, Server } from "node:net";
import { json, text } from "node:stream/consumers";

export async function post(url: string, body: unknown, headers: object = {}): Promise<unknown> {
  const sent = request(url, { method: "POST", headers: { "content-type": "application/json", ...headers } });
  const [response] = (await once(sent.end(JSON.stringify(body)), "response")) as [IncomingMessage];
  const reply = await text(response);
  if ((response.statusCode ?? 0) >= 300) throw new Error(`${url} answered ${response.statusCode}: ${reply}`);
  return JSON.parse(reply);
}

/** Prints the address, which tells the benchmark that this process is ready. */
export async function announce(server: Server): Promise<void> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
}

/** The least that makes a library a service: `POST /NAME` calls the handler of that name. */
export function serve<Body>(handlers: Record<string, (body: Body) => Promise<unknown>>): Promise<void> {
  const server = createServer(async (incoming, response) => {
    try {
      const handler = handlers[incoming.url?.slice(1) ?? ""];
      if (!handler) throw new Error("There is no such handler.");
      response.end(JSON.stringify(await handler((await json(incoming)) as Body)));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  return announce(server);
}
