// What the executor tells the meter and the tracer.
import { decision as decisionSchema } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import { type Span, type SpanStart, stopwatch, traceIdOf } from "@reprise/platform/telemetry";
import { type RunState, statusOf } from "@reprise/run";
import type { Toolbox, ToolRequest, ToolResult } from "./tools/toolbox.ts";

type Observers = Pick<ServiceContext, "meter" | "tracer">;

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
export function startCounting({ meter }: Observers): void {
  for (const kind of decisionSchema.shape.kind.options)
    meter.record("reprise_decisions_opened_total", { kind }, 0);
}

/** Tells what one hold added to a run. */
export function reportHold({ meter }: Observers, span: Span, before: RunState, after: RunState): void {
  span.describe({ "reprise.run.status": statusOf(after) });
  for (const { decision } of after.decisions.valueSeq().skip(before.decisions.size)) {
    meter.record("reprise_decisions_opened_total", { kind: decision.kind }, 1);
  }
  const { outcome, endedAt, submission } = after;
  if (!outcome || endedAt === undefined) return;
  if (outcome.status === "failed") span.fail("failed");
  meter.record("reprise_run_duration_seconds", { status: outcome.status }, (endedAt - submission.at) / 1000);
}

function observeCall(
  { meter, tracer }: Observers,
  toolbox: Toolbox,
  request: ToolRequest,
): Promise<ToolResult> {
  const { tenant, run, tool } = request;
  const attributes = { "gen_ai.tool.name": tool, "reprise.tenant": tenant, "reprise.run": run };
  return tracer.span(
    { name: "tools/call", kind: "client", parent: tracer.current(), attributes },
    async (span) => {
      const elapsed = stopwatch();
      const result = await toolbox.call(request);
      meter.record("reprise_tool_call_duration_seconds", { outcome: result.kind }, elapsed());
      if (result.kind !== "value") span.fail(result.kind);
      return result;
    },
  );
}

/** The same toolbox, whose calls are timed and traced. */
export function observedToolbox(observers: Observers, toolbox: Toolbox): Toolbox {
  return { ...toolbox, call: (request) => observeCall(observers, toolbox, request) };
}
