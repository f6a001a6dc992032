import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";

type KeyValues = { key: string; value: Record<string, unknown> }[];

interface SentSpan {
  readonly name: string;
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId?: string;
  readonly attributes: KeyValues;
  readonly links?: readonly { readonly traceId: string }[];
  readonly status: { readonly code: number };
}

interface Export {
  readonly resourceSpans: { resource: { attributes: KeyValues }; scopeSpans: { spans: SentSpan[] }[] }[];
}

export interface CollectedSpan extends Omit<SentSpan, "attributes"> {
  /** Its resource's too. */
  readonly attributes: Record<string, unknown>;
}

function spansIn({ resourceSpans }: Export): CollectedSpan[] {
  return resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => {
        const all = [...resource.attributes, ...span.attributes];
        return {
          ...span,
          attributes: Object.fromEntries(all.map(({ key, value }) => [key, Object.values(value)[0]])),
        };
      }),
  );
}

/** An OTLP receiver on loopback. It keeps every request, and reads the spans of those that are JSON. */
export class Collector implements AsyncDisposable {
  readonly requests: { path: string | undefined; headers: object; body: Buffer }[] = [];
  readonly spans: CollectedSpan[] = [];
  readonly #server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const { url: path, headers } = request;
    this.requests.push({ path, headers, body });
    if (headers["content-type"] === "application/json") this.spans.push(...spansIn(JSON.parse(String(body))));
    response.end();
  });

  /** The variables that send a process's spans here, promptly. */
  get env(): Record<string, string> {
    return {
      OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`,
      OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
      OTEL_BSP_SCHEDULE_DELAY: "20",
    };
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  /** The names of the spans from the top of its trace down to this one, as far as they have arrived. */
  pathTo(span: CollectedSpan): string[] {
    const parent = this.spans.find(({ spanId }) => spanId === span.parentSpanId);
    return [...(parent ? this.pathTo(parent) : []), span.name];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#server.closeAllConnections();
    await new Promise((resolve) => this.#server.close(resolve));
  }
}
