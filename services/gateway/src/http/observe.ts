import { type Meter, type Span, stopwatch, type Tracer } from "@reprise/platform/telemetry";
import type { Request, RequestHandler, Response } from "express";

/** Probes and the dashboard's files would drown the traces that matter. */
const TRACED_PATH = /^\/(v1\/|mcp)/;
/** The caller left before there was a reply. */
const ABANDONED = 499;

interface Exchange {
  readonly method: string;
  readonly route: string;
  readonly status: number;
}

/** Only the route's pattern is told, since a path holds ids and can be anything. */
function exchangeOf(request: Request, response: Response): Exchange {
  const route = (request.route as { path: string } | undefined)?.path;
  const status = response.headersSent ? response.statusCode : ABANDONED;
  return route === undefined
    ? { method: "other", route: "other", status }
    : { method: request.method, route, status };
}

function describe(span: Span, { method, route, status }: Exchange): void {
  span.rename(`${method} ${route}`);
  span.describe({ "http.request.method": method, "http.route": route, "http.response.status_code": status });
  if (status >= 500) span.fail(String(status));
}

/** Times every request, and gives each call to the API a span, in the caller's trace if it names one. */
export function observeRequests(meter: Meter, tracer: Tracer): RequestHandler {
  return (request, response, next) => {
    const elapsed = stopwatch();
    const exchanged = new Promise<Exchange>((resolve) => {
      response.once("close", () => {
        const exchange = exchangeOf(request, response);
        const labels = { ...exchange, status: String(exchange.status) };
        meter.record("reprise_http_request_duration_seconds", labels, elapsed());
        resolve(exchange);
      });
    });
    if (!TRACED_PATH.test(request.path)) return next();
    const parent = request.get("traceparent");
    void tracer.span({ name: request.method, kind: "server", parent, mayStartTrace: true }, async (span) => {
      next();
      describe(span, await exchanged);
    });
  };
}
