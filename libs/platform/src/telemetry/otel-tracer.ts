import { AsyncLocalStorage } from "node:async_hooks";
import * as otel from "@opentelemetry/api";
import { parseTraceParent } from "@opentelemetry/core";
import type { TracerProvider } from "@opentelemetry/sdk-trace";
import { within } from "@reprise/util/waiting";
import { NO_SPAN, type Span, type SpanStart, type Tracer } from "./tracer.ts";

/** A collector that is away must not hold up the end of a process. */
const LAST_EXPORT_MS = 2000;

const KINDS: Record<SpanStart["kind"], otel.SpanKind> = {
  server: otel.SpanKind.SERVER,
  client: otel.SpanKind.CLIENT,
  consumer: otel.SpanKind.CONSUMER,
  internal: otel.SpanKind.INTERNAL,
};

function contextOf(traceparent: string | undefined): otel.SpanContext | undefined {
  const parsed = traceparent === undefined ? null : parseTraceParent(traceparent);
  return parsed ? { ...parsed, isRemote: true } : undefined;
}

function traceparentOf({ traceId, spanId, traceFlags }: otel.SpanContext): string {
  return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, "0")}`;
}

function spanOf(span: otel.Span): Span {
  return {
    rename: (name) => span.updateName(name),
    describe: (attributes) => span.setAttributes(attributes),
    fail: (type) => span.setAttribute("error.type", type).setStatus({ code: otel.SpanStatusCode.ERROR }),
  };
}

/** Registers nothing globally, so no library starts to send spans or headers of its own. */
export class OtelTracer implements Tracer {
  readonly #provider: TracerProvider;
  readonly #tracer: otel.Tracer;
  readonly #current = new AsyncLocalStorage<string | undefined>();

  constructor(provider: TracerProvider) {
    this.#provider = provider;
    this.#tracer = provider.getTracer("reprise");
  }

  current(): string | undefined {
    return this.#current.getStore();
  }

  async span<Result>(start: SpanStart, work: (span: Span) => Promise<Result>): Promise<Result> {
    const parent = contextOf(start.parent);
    // The caller may have inherited the span of whatever happened to wake it.
    if (!parent && !start.mayStartTrace) return this.#current.run(undefined, work, NO_SPAN);

    const link = contextOf(start.link);
    const started = this.#tracer.startSpan(
      start.name,
      { kind: KINDS[start.kind], attributes: start.attributes, links: link && [{ context: link }] },
      parent ? otel.trace.setSpanContext(otel.ROOT_CONTEXT, parent) : otel.ROOT_CONTEXT,
    );
    const span = spanOf(started);
    try {
      return await this.#current.run(traceparentOf(started.spanContext()), work, span);
    } catch (error) {
      span.fail(error instanceof Error ? error.name : "Error");
      throw error;
    } finally {
      started.end();
    }
  }

  async close(): Promise<void> {
    // The exporter has reported its own failure.
    await within(this.#provider.shutdown(), LAST_EXPORT_MS).catch(() => {});
  }
}
