// A journal as the rows of a timeline.
import type { EventOf, RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { JsonObject } from "@reprise/util/json";
import { type PlanProgress, type Status, statusOfCall } from "../../../features/plan/progress.ts";
import type { Interval } from "./lanes.ts";

/** Code in a loop runs again and again. More bars than this would not be told apart. */
const CODE_SEGMENTS_MAX = 50;
const HINT_CHARS_MAX = 60;
/** Every write waits a moment for the log, which is not worth a bar. */
const NOTICED_WAIT_MS = 50;

/** Without `to` it is still going on. */
interface Segment {
  readonly kind: "work" | "wait";
  from: number;
  to?: number;
}

export interface Span {
  /** The id of the call, or of the task or decision with that word before it. */
  readonly id: string;
  readonly kind: "read" | "write" | "capability" | "code" | "question" | "checkpoint" | "timer";
  readonly label: string;
  /** What tells it from other calls of its tool. */
  readonly hint?: string | undefined;
  readonly node?: string | undefined;
  readonly task?: string;
  readonly segments: Segment[];
  status: Status;
  /** Of its work alone, as measured. */
  durationMs?: number | undefined;
}

type Spans = Map<string, Span>;

function close(span: Span | undefined, at: number, status: Status): void {
  const last = span?.segments.at(-1);
  if (last) last.to ??= at;
  if (span) span.status = status;
}

function begin(span: Span | undefined, kind: Segment["kind"], at: number): void {
  close(span, at, kind === "wait" ? "waiting" : "running");
  span?.segments.push({ kind, from: at });
}

function open(
  spans: Spans,
  named: Omit<Span, "segments" | "status">,
  kind: Segment["kind"],
  at: number,
): void {
  const span = spans.get(named.id) ?? { ...named, segments: [], status: "running" };
  spans.set(span.id, span);
  begin(span, kind, at);
}

/** A call can queue after it is requested, and a read that is fetched early is over before. */
function settle(span: Span | undefined, { at, outcome, durationMs, fetched }: EventOf<"call.settled">): void {
  close(span, at, outcome.kind === "value" ? "done" : "failed");
  const last = span?.segments.at(-1);
  if (!span || last?.kind !== "work") return;
  if (fetched) Object.assign(last, fetched);
  else if (durationMs !== undefined) last.from = Math.max(last.from, at - durationMs);
  span.durationMs = fetched ? fetched.to - fetched.from : durationMs;
}

/** A write works from when it is sent, whenever it was approved. */
function send(span: Span | undefined, at: number): void {
  const last = span?.segments.at(-1);
  if (last && at - last.from < NOTICED_WAIT_MS && span?.segments.length === 1) span.segments.pop();
  begin(span, "work", at);
}

function hintOf(args: JsonObject): string | undefined {
  const first = Object.values(args).find((value) => typeof value === "string" || typeof value === "number");
  return first?.toString().slice(0, HINT_CHARS_MAX);
}

export const isCall = ({ kind }: Span): boolean => kind === "read" || kind === "write";

function followCall(spans: Spans, event: Extract<RunEvent, { call: string }>): void {
  const { call: id, at } = event;
  const span = spans.get(id);
  switch (event.type) {
    case "call.requested": {
      const isGated = event.verdict === "ask" && !event.granted;
      const kind = event.effect === "read" ? "read" : "write";
      return open(
        spans,
        { id, kind, label: event.tool, hint: hintOf(event.args), node: event.step ?? event.node },
        isGated || kind === "write" ? "wait" : "work",
        at,
      );
    }
    case "call.reviewed":
      return begin(span, event.verdict === "ask" || event.effect !== "read" ? "wait" : "work", at);
    case "call.sent":
      return send(span, at);
    case "call.doubted":
      return begin(span, "wait", at);
    case "call.settled":
      return settle(span, event);
    case "question.asked":
      return open(spans, { id, kind: "question", label: event.question.question }, "wait", at);
    case "capability.requested":
      return open(spans, { id, kind: "capability", label: `cap:${event.name}` }, "work", at);
    case "capability.ended":
      return close(span, at, event.outcome.kind === "value" ? "done" : "failed");
    case "timer.set":
      return open(spans, { id, kind: "timer", label: "Timer" }, "wait", at);
    case "timer.fired":
      return close(span, at, "done");
    case "timer.cleared":
      return close(span, at, "stopped");
  }
}

function followCode(spans: Spans, event: EventOf<"task.started" | "task.finished">, label: string): void {
  const { task, at } = event;
  const id = `task ${task}`;
  if (event.type === "task.started") {
    open(spans, { id, kind: "code", label, task }, "work", at);
    spans.get(id)!.segments.splice(CODE_SEGMENTS_MAX - 1, spans.get(id)!.segments.length - CODE_SEGMENTS_MAX);
    return;
  }
  const span = spans.get(id);
  close(span, at, "done");
  if (span) span.durationMs = (span.durationMs ?? 0) + event.durationMs;
}

/** In the order in which they were asked for. `codeTasks` names the tasks that get a row of their own. */
export function spansOf(events: readonly RunEvent[], codeTasks: ReadonlyMap<string, string>): Span[] {
  const spans: Spans = new Map();
  const callsOf = new Map<string, string[]>();
  for (const event of events) {
    const { at } = event;
    if ("call" in event) {
      followCall(spans, event);
    } else if (event.type === "task.started" || event.type === "task.finished") {
      const label = codeTasks.get(event.task);
      if (label !== undefined) followCode(spans, event, label);
    } else if (event.type === "decision.opened") {
      const { id, kind, calls = [], layer } = event.decision;
      if (kind !== "question")
        callsOf.set(
          id,
          calls.map((call) => call.id),
        );
      if (kind === "checkpoint")
        open(spans, { id: `decision ${id}`, kind, label: `Before layer ${layer?.index}` }, "wait", at);
    } else if (event.type === "decision.resolved") {
      const { action } = event.answer;
      close(spans.get(`decision ${event.decision}`), at, action === "reject" ? "failed" : "done");
      if (action !== "approve") continue;
      for (const call of callsOf.get(event.decision) ?? [])
        if (spans.get(call)?.kind === "read") begin(spans.get(call), "work", at);
    } else if (event.type === "reads.unused") {
      for (const { tool, args } of event.reads) {
        const id = `unused ${spans.size}`;
        open(spans, { id, kind: "read", label: tool, hint: hintOf(args) }, "work", at);
        close(spans.get(id), at, "unused");
      }
    } else if (event.type === "run.ended") {
      for (const span of spans.values())
        if (span.segments.at(-1)?.to === undefined) close(span, at, "stopped");
    }
  }
  return [...spans.values()];
}

/** The journal's entries give the bars. What became of a call or a task is derived where the plan gets it. */
export function withStatuses(
  spans: readonly Span[],
  state: RunState,
  progress: PlanProgress | undefined,
): Span[] {
  return spans.map((span) => {
    const call = state.calls.get(span.id);
    if (!call)
      return progress?.tasks.get(span.task ?? "")?.status === "failed" ? { ...span, status: "failed" } : span;
    const status = statusOfCall(state, call);
    if (status !== "held" && status !== "never_sent") return { ...span, status };
    const segments = span.segments.map((segment) => ({ ...segment, kind: "wait" as const }));
    return { ...span, status, segments, durationMs: undefined };
  });
}

/** A call on its way, and the index of its span. */
export type CallInterval = Interval & { readonly row: number };

export function callIntervalsOf(spans: readonly Span[], now: number): CallInterval[] {
  return spans.flatMap((span, row) =>
    span.segments
      .filter((it) => isCall(span) && it.kind === "work")
      .map(({ from, to = now }) => ({ from, to, row })),
  );
}

export function extentOf(spans: readonly Span[], now: number): Interval {
  const segments = spans.flatMap((span) => span.segments);
  return {
    from: segments.reduce((first, { from }) => Math.min(first, from), now),
    to: segments.reduce((last, { to = now }) => Math.max(last, to), 0),
  };
}
