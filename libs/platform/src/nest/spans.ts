// How a message's handling shows in a trace, named by OpenTelemetry's conventions.
import type { SpanStart } from "../telemetry/tracer.ts";

export function handOffSpan(
  { topic, tenant, attempt }: { topic: string; tenant: string; attempt: number },
  parent: string | undefined,
): SpanStart {
  const attributes = {
    "messaging.operation.name": "process",
    "messaging.destination.name": topic,
    "reprise.tenant": tenant,
    "reprise.attempt": attempt,
  };
  return { name: `process ${topic}`, kind: "consumer", parent, attributes };
}

export function querySpan(name: string, tenant: string, parent: string | undefined): SpanStart {
  return { name, kind: "server", parent, attributes: { "rpc.method": name, "reprise.tenant": tenant } };
}
