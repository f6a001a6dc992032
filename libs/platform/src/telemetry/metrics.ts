// Every metric. A label's values come from the code, never from a tenant, so series are few and name nobody.

export interface Metric {
  readonly kind: "counter" | "gauge" | "histogram";
  readonly help: string;
  readonly labels: readonly string[];
}

export const METRICS = {
  reprise_build_info: {
    kind: "gauge",
    help: "1 for each service that this process hosts.",
    labels: ["service_name", "version"],
  },
  reprise_ready: {
    kind: "gauge",
    help: "Whether each readiness check passes.",
    labels: ["check"],
  },
  reprise_log_space: {
    kind: "gauge",
    help: "1 for the level of the event log's storage: ok, low, full or unknown. From gateways.",
    labels: ["level"],
  },
  reprise_log_free_bytes: {
    kind: "gauge",
    help: "The room that is left in that storage, if it is known.",
    labels: [],
  },
  reprise_log_capacity_bytes: {
    kind: "gauge",
    help: "The size of that storage, if it is known.",
    labels: [],
  },
  reprise_http_request_duration_seconds: {
    kind: "histogram",
    help: "The gateway's requests. Waits and event streams count for as long as they are open.",
    labels: ["method", "route", "status"],
  },
  reprise_handoffs_pending: {
    kind: "gauge",
    help: "Hand-offs that wait or are being handled, over all tenants and replicas.",
    labels: ["topic"],
  },
  reprise_handoffs_running: {
    kind: "gauge",
    help: "Hand-offs that this process is handling.",
    labels: ["topic"],
  },
  reprise_handoff_slots: {
    kind: "gauge",
    help: "How many hand-offs this process may handle at once.",
    labels: ["topic"],
  },
  reprise_handoff_duration_seconds: {
    kind: "histogram",
    help: "Deliveries of hand-offs.",
    labels: ["topic", "outcome"],
  },
  reprise_query_duration_seconds: {
    kind: "histogram",
    help: "Questions from other services.",
    labels: ["query", "outcome"],
  },
  reprise_run_duration_seconds: {
    kind: "histogram",
    help: "Runs that ended here, from their submission and with their waits.",
    labels: ["status"],
  },
  reprise_decisions_opened_total: {
    kind: "counter",
    help: "Decisions that runs have asked for.",
    labels: ["kind"],
  },
  reprise_tool_call_duration_seconds: {
    kind: "histogram",
    help: "Tries to call an upstream tool.",
    labels: ["outcome"],
  },
  reprise_cache_lookups_total: {
    kind: "counter",
    help: "Hits and misses in the caches of reads and of capabilities' results.",
    labels: ["cache", "outcome"],
  },
  reprise_cache_saved_seconds_total: {
    kind: "counter",
    help: "For each hit, the time of the call that filled its entry.",
    labels: ["cache"],
  },
  reprise_sandbox_processes: {
    kind: "gauge",
    help: "Child processes that hold isolates.",
    labels: [],
  },
  reprise_sandbox_isolates: {
    kind: "gauge",
    help: "Isolates in those processes, in use or kept warm.",
    labels: [],
  },
} as const satisfies Record<string, Metric>;

export type MetricName = keyof typeof METRICS;

export type GaugeName = {
  [Name in MetricName]: (typeof METRICS)[Name]["kind"] extends "gauge" ? Name : never;
}[MetricName];

export type LabelsOf<Name extends MetricName> = Record<(typeof METRICS)[Name]["labels"][number], string>;
