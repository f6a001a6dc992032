import type { Logger } from "../logging.ts";

export interface TracedProcess {
  /** OTEL_SERVICE_NAME overrides it. */
  readonly serviceName: string;
  readonly version: string;
  readonly logger: Logger;
}

/** Names and identifiers only. Arguments, results and the messages of errors are a tenant's data. */
type Attributes = Readonly<Record<string, string | number | undefined>>;

export interface SpanStart {
  readonly name: string;
  readonly kind: "server" | "client" | "consumer" | "internal";
  /** A W3C `traceparent`. Without a valid one no span is made, unless it `mayStartTrace`. */
  readonly parent: string | undefined;
  readonly mayStartTrace?: boolean;
  /** The `traceparent` of a cause in another trace. */
  readonly link?: string | undefined;
  readonly attributes?: Attributes;
}

export interface Span {
  rename(name: string): void;
  describe(attributes: Attributes): void;
  /** `type` is a word for the kind of failure, never its message. */
  fail(type: string): void;
}

export interface Tracer {
  /** The `traceparent` of the span in which the caller runs. */
  current(): string | undefined;
  /** The span ends with `work`, and fails if that rejects. */
  span<Result>(start: SpanStart, work: (span: Span) => Promise<Result>): Promise<Result>;
  /** Sends the spans that are left. */
  close(): Promise<void>;
}

export const NO_SPAN: Span = { rename() {}, describe() {}, fail() {} };

export const NO_TRACER: Tracer = {
  current: () => undefined,
  span: (_start, work) => work(NO_SPAN),
  close: async () => {},
};

export function traceIdOf(traceparent: string | undefined): string | undefined {
  return traceparent?.split("-")[1];
}
