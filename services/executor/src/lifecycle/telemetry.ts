// What the executor tells the meter and the tracer.
import { decision as decisionSchema } from "@reprise/contracts";
import { type Meter, type Span, type SpanStart, traceIdOf } from "@reprise/platform/telemetry";
import { type RunState, statusOf } from "@reprise/run";

/** A hold stays in the trace of the run's submission. What woke the run, such as an approval, is linked to it. */
export function holdSpan({ submission, epoch }: RunState, cause: string | undefined): SpanStart {
  const { tenant, run, traceparent } = submission;
  const isOwnTrace = traceIdOf(cause) === traceIdOf(traceparent);
  return {
    name: "hold run",
    kind: "internal",
    ...(isOwnTrace ? { parent: cause } : { parent: traceparent, link: cause }),
    attributes: { "reprise.tenant": tenant, "reprise.run": run, "reprise.epoch": epoch + 1 },
  };
}

/** Prometheus sees no increase in a series that begins at 1, so an alert would miss the first write in doubt. */
export function startCounting(meter: Meter): void {
  for (const kind of decisionSchema.shape.kind.options)
    meter.record("reprise_decisions_opened_total", { kind }, 0);
}

/** Tells what one hold added to a run. */
export function reportHold(meter: Meter, span: Span, before: RunState, after: RunState): void {
  span.describe({ "reprise.run.status": statusOf(after) });
  for (const { decision } of after.decisions.valueSeq().skip(before.decisions.size)) {
    meter.record("reprise_decisions_opened_total", { kind: decision.kind }, 1);
  }
  const { outcome, endedAt, submission } = after;
  if (!outcome || endedAt === undefined) return;
  if (outcome.status === "failed") span.fail("failed");
  meter.record("reprise_run_duration_seconds", { status: outcome.status }, (endedAt - submission.at) / 1000);
}
