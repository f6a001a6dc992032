import { traceSettingsOf } from "./trace-settings.ts";
import { NO_TRACER, type TracedProcess, type Tracer } from "./tracer.ts";

/**
 * Loads OpenTelemetry only if the environment asks for traces. Variables that cannot be used may be meant for some
 * other program in the same shell, so they cost a warning and not the start.
 */
export async function openTracer(traced: TracedProcess): Promise<Tracer> {
  const settings = traceSettingsOf(process.env);
  if (settings.kind === "unusable") traced.logger.warn(`No traces are sent. ${settings.reason}`);
  if (settings.kind !== "on") return NO_TRACER;
  const [{ OtelTracer }, { createProvider }] = await Promise.all([
    import("./otel-tracer.ts"),
    import("./otel-provider.ts"),
  ]);
  return new OtelTracer(createProvider(settings.variables, traced));
}
