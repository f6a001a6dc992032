// What OpenTelemetry's standard variables ask for. The exporter reads its address, headers and certificates itself.
import { z } from "zod";

const lowerCase = z.string().toLowerCase();
const count = z.coerce.number().int().positive().optional();
const protocol = lowerCase.pipe(z.enum(["http/protobuf", "http/json"]));
const sampler = z.enum([
  "always_on",
  "always_off",
  "traceidratio",
  "parentbased_always_on",
  "parentbased_always_off",
  "parentbased_traceidratio",
]);

const variables = z.object({
  OTEL_TRACES_EXPORTER: lowerCase.pipe(z.literal("otlp")).optional(),
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: z.url({ protocol: /^https?$/ }).optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: z.url({ protocol: /^https?$/ }).optional(),
  OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: protocol.optional(),
  OTEL_EXPORTER_OTLP_PROTOCOL: protocol.default("http/protobuf"),
  OTEL_TRACES_SAMPLER: lowerCase.pipe(sampler).default("parentbased_always_on"),
  OTEL_TRACES_SAMPLER_ARG: z.coerce.number().min(0).max(1).default(1),
  OTEL_BSP_SCHEDULE_DELAY: count,
  OTEL_BSP_EXPORT_TIMEOUT: count,
  OTEL_BSP_MAX_QUEUE_SIZE: count,
  OTEL_BSP_MAX_EXPORT_BATCH_SIZE: count,
});

export type TraceVariables = z.infer<typeof variables>;

type TraceSettings =
  | { readonly kind: "off" }
  | { readonly kind: "unusable"; readonly reason: string }
  | { readonly kind: "on"; readonly variables: TraceVariables };

export function traceSettingsOf(env: NodeJS.ProcessEnv): TraceSettings {
  // By the standard, an empty variable is an unset one.
  const set = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  const exporter = set.OTEL_TRACES_EXPORTER?.toLowerCase();
  const isAsked = exporter ?? set.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT ?? set.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (!isAsked || exporter === "none" || set.OTEL_SDK_DISABLED?.toLowerCase() === "true")
    return { kind: "off" };

  // What is said of traces overrides what is said of all signals.
  if (set.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL) delete set.OTEL_EXPORTER_OTLP_PROTOCOL;
  if (set.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) delete set.OTEL_EXPORTER_OTLP_ENDPOINT;
  const { data, error } = variables.safeParse(set);
  if (data) return { kind: "on", variables: data };
  const reason = error.issues.map(({ path, message }) => `${path.join()}: ${message}.`).join(" ");
  return { kind: "unusable", reason };
}
