import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import {
  defaultResource,
  detectResources,
  envDetector,
  resourceFromAttributes,
  serviceInstanceIdDetector,
} from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  type Sampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import type { Logger } from "../logging.ts";
import type { TraceVariables } from "./trace-settings.ts";
import type { TracedProcess } from "./tracer.ts";

/** A tool's name is a tenant's text. */
const ATTRIBUTE_CHARS_MAX = 256;

function samplerOf({ OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: ratio }: TraceVariables): Sampler {
  const fixed = name.endsWith("always_on") ? 1 : 0;
  const root = new TraceIdRatioBasedSampler(name.endsWith("traceidratio") ? ratio : fixed);
  return name.startsWith("parentbased_") ? new ParentBasedSampler({ root }) : root;
}

/** Says once for each outage that spans are being lost, which the SDK keeps to itself. */
function reportingFailures(exporter: SpanExporter, logger: Logger): SpanExporter {
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !isFailing) logger.warn({ reason: error.message }, "Traces could not be sent.");
        isFailing = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

export function createProvider(
  variables: TraceVariables,
  { serviceName, version, logger }: TracedProcess,
): TracerProvider {
  const protocol = variables.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL ?? variables.OTEL_EXPORTER_OTLP_PROTOCOL;
  const batches = new BatchSpanProcessor({
    exporter: reportingFailures(
      protocol === "http/json" ? new JsonExporter() : new ProtobufExporter(),
      logger,
    ),
    scheduledDelayMillis: variables.OTEL_BSP_SCHEDULE_DELAY,
    exportTimeoutMillis: variables.OTEL_BSP_EXPORT_TIMEOUT,
    maxQueueSize: variables.OTEL_BSP_MAX_QUEUE_SIZE,
    maxExportBatchSize: variables.OTEL_BSP_MAX_EXPORT_BATCH_SIZE,
  });
  return new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": serviceName, "service.version": version }))
      .merge(detectResources({ detectors: [serviceInstanceIdDetector, envDetector] })),
    sampler: samplerOf(variables),
    spanLimits: { attributeValueLengthLimit: ATTRIBUTE_CHARS_MAX },
    spanProcessors: [batches],
  });
}
