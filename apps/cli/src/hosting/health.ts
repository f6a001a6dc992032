import { once } from "node:events";
import { createServer } from "node:http";
import type { RunningService, ServiceContext } from "@reprise/service";

/** What a process without the gateway answers on its port, for whatever supervises it. */
export async function serveHealth(
  { bus }: ServiceContext,
  { host, port }: { host: string; port: number },
): Promise<RunningService> {
  const server = createServer((request, response) => {
    const isWell = request.url === "/healthz" || (request.url === "/readyz" && bus.isHealthy());
    const status = isWell ? 200 : request.url === "/readyz" ? 503 : 404;
    response.writeHead(status, { "content-type": "application/json" });
    response.end(JSON.stringify({ status: isWell ? "ok" : "unavailable" }));
  });
  await once(server.listen(port, host), "listening");
  return {
    async stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}
