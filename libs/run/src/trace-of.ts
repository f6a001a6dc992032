import type { CallStatus, RunEvent, Trace, TracedCall, TracedCapability } from "@reprise/contracts";
import { sampleOf } from "@reprise/language/shapes";
import { isJsonObject, type Json } from "@reprise/util/json";
import { valueOfResult } from "@reprise/util/tool-value";
import { isLarge, jsonLengthUpTo, SLICE_CHARS } from "@reprise/util/slicing";
import { continuedRunOf } from "./earlier-writes.ts";
import { callStatusesOf } from "./call-status.ts";
import { shorten } from "./shorten.ts";
import { type CallState, countOf, type RunState } from "./state.ts";
import { taskListOf } from "./steering.ts";
import { statusOf } from "./views.ts";

const RESULT_CHARS_MAX = 32_000;
const ALL_RESULTS_CHARS_MAX = 512_000;
const ALL_ARGUMENTS_CHARS_MAX = 2_000_000;
const LATE_ARGUMENTS_CHARS = 200;
const SHORTENED_ARGUMENTS_MAX = 100;
const SAMPLES_MAX = 12;
const SAMPLES_A_TOOL_MAX = 2;
const FROM_THE_TOOL: readonly CallState["from"][] = [undefined, "read_ahead", "speculation", "cache"];

/** A whole MCP result, such as an exposed tool's, counts as the value that a plain call would have given. */
function plainValueOf({ outcome, raw }: CallState): Json | undefined {
  if (outcome?.kind !== "value") return undefined;
  const { value } = outcome;
  if (!raw) return value;
  return isJsonObject(value) && Array.isArray(value.content) ? valueOfResult(value) : undefined;
}

/** What the tool gave. Nothing for a value that was put in the tool's place. */
export function toolValueOf(call: CallState): Json | undefined {
  return FROM_THE_TOOL.includes(call.from) ? plainValueOf(call) : undefined;
}

const COARSE_STATUSES: Readonly<Record<CallStatus, TracedCall["status"]>> = {
  held: "unsent",
  never_sent: "unsent",
  dropped: "unsent",
  sent: "failed",
  in_doubt: "failed",
  failed: "failed",
  made: "succeeded",
  undone: "succeeded",
  perhaps_undone: "succeeded",
};

function coarseStatus({ from }: CallState, status: CallStatus): TracedCall["status"] {
  if (from === "rejection") return "rejected";
  return from === "policy" ? "denied" : COARSE_STATUSES[status];
}

/** Of bulk data, the learner gets only the start of each argument, and so still its name and type. */
function shortened<Args extends Json>(args: Args, charsLeft = Infinity): Args {
  if (!isJsonObject(args) || charsLeft === 0) return shorten(args, LATE_ARGUMENTS_CHARS) as Args;
  const members = Object.entries(args).slice(0, SHORTENED_ARGUMENTS_MAX);
  return Object.fromEntries(members.map(([name, value]) => [name, shorten(value)])) as Args;
}

const tracedArgs = <Args extends Json>(args: Args): Args => (isLarge(args) ? shortened(args) : args);

function tracedCalls(state: RunState): TracedCall[] {
  let argumentCharsLeft = ALL_ARGUMENTS_CHARS_MAX;
  let charsLeft = ALL_RESULTS_CHARS_MAX;
  return [...state.calls.values()]
    .filter((call) => call.origin !== "undo")
    .map((call) => {
      const { id, tool, effect, node, within, args, outcome, durationMs } = call;
      const status = callStatusesOf(state).get(id)!;
      const argumentChars = jsonLengthUpTo(args, Math.min(argumentCharsLeft, SLICE_CHARS));
      argumentCharsLeft -= Math.min(argumentChars, argumentCharsLeft, SLICE_CHARS);
      const value = plainValueOf(call);
      const isFromTool = value !== undefined && FROM_THE_TOOL.includes(call.from);
      const traced: TracedCall = {
        id,
        tool,
        effect,
        node,
        within,
        args: argumentChars < Infinity ? args : shortened(args, argumentCharsLeft),
        durationMs,
        ...(isFromTool && { toolDigest: call.toolDigest }),
        status: coarseStatus(call, status),
        state: status,
      };
      if (outcome?.kind === "error") return { ...traced, toolDigest: call.toolDigest, error: outcome.error };
      if (value === undefined || charsLeft <= 0) return traced;
      const chars = jsonLengthUpTo(value, RESULT_CHARS_MAX);
      charsLeft -= Math.min(chars, RESULT_CHARS_MAX);
      return chars > RESULT_CHARS_MAX ? traced : { ...traced, result: value };
    });
}

/** The latest results that were left out get a sample, so that their types can still be learned. */
function withSamples(calls: TracedCall[], state: RunState): TracedCall[] {
  const leftOut = calls.filter(
    ({ toolDigest, result, error }) => toolDigest !== undefined && result === undefined && !error,
  );
  const byTool = [...Map.groupBy(leftOut, ({ tool }) => tool).values()];
  const sampled = new Set(byTool.flatMap((same) => same.slice(-SAMPLES_A_TOOL_MAX)).slice(-SAMPLES_MAX));
  return calls.map((call) => {
    const made = sampled.has(call) ? state.calls.get(call.id) : undefined;
    const value = made && plainValueOf(made);
    return value === undefined ? call : { ...call, sample: sampleOf(value) };
  });
}

function tracedCapabilities(state: RunState, events: readonly RunEvent[]): TracedCapability[] {
  const traced = new Map<string, TracedCapability>();
  for (const [id, { name, version, within, hasEnded, hasThrown }] of state.capabilities) {
    traced.set(id, {
      id,
      within,
      name,
      version,
      ...(hasEnded && { outcome: hasThrown ? "threw" : "returned" }),
    });
  }
  for (const event of events) {
    const call = "call" in event ? traced.get(event.call) : undefined;
    if (!call) continue;
    if (event.type === "capability.requested") call.args = tracedArgs(event.args);
    if (event.type === "capability.pinned") call.startedAt = event.at;
    if (event.type !== "capability.ended") continue;
    call.durationMs = event.at - (call.startedAt ?? event.at);
    if (event.outcome.kind === "error") call.error = event.outcome.error;
  }
  return [...traced.values()];
}

function tracedResult({ outcome }: RunState): Pick<Trace, "result"> {
  const isKept =
    outcome?.status === "completed" && jsonLengthUpTo(outcome.result, RESULT_CHARS_MAX) <= RESULT_CHARS_MAX;
  return isKept ? { result: outcome.result } : {};
}

function tracedAnswers({ decisions }: RunState): NonNullable<Trace["answers"]> {
  return [...decisions.values()].flatMap((decision) => {
    if (decision.status !== "resolved") return [];
    const { action, value, args } = decision.answer;
    return action === "reject" || value !== undefined || args ? [{ action, value, args }] : [];
  });
}

/** Tasks that are added to a task list become part of its program. Those added to code do not. */
function wasSteered(state: RunState): boolean {
  const isCode = taskListOf(state) === undefined;
  return state.commands.some(({ command, refusal }) => {
    const addsTasks = command.type === "inject_task" || (command.type === "replan" && !!command.tasks);
    return (
      !refusal && (addsTasks ? isCode : ["skip_task", "skip_layer", "modify_args"].includes(command.type))
    );
  });
}

/** With the journal's `events`, each capability call also has its arguments, error and times. */
export function traceOf(state: RunState, events: readonly RunEvent[] = []): Trace {
  const { tenant, run, at, by, intent, searchedFor, args, forkOf, options } = state.submission;
  const answers = tracedAnswers(state);
  const continues = continuedRunOf(state);
  const plan = state.plans.at(-1);
  const nodes = (plan?.logical.nodes ?? [])
    .map((node) => ({ ...node, count: countOf(state, node.id) }))
    .filter((node) => node.count > 0);
  const ran = new Set(nodes.map((node) => node.id));
  const skipped = (taskListOf(state) ?? []).filter(({ id }) => state.steps.get(id)?.kind === "skipped");
  return {
    tenant,
    run,
    status: statusOf(state),
    by: by.id,
    startedAt: at,
    endedAt: state.endedAt,
    intent,
    ...(searchedFor !== undefined && { searchedFor }),
    program: plan?.program,
    ...(wasSteered(state) && { wasSteered: true }),
    ...(forkOf && { forkOf: forkOf.run }),
    ...(continues !== undefined && { continues }),
    args: tracedArgs(args),
    ...((options.cpuMs ?? options.memoryMb) !== undefined && { setsLimits: true }),
    ...tracedResult(state),
    ...(answers.length > 0 && { answers }),
    error: state.outcome?.status === "completed" ? undefined : state.outcome?.error,
    executedPath: nodes.map((node) => node.tool),
    nodes,
    edges: (plan?.logical.edges ?? []).filter(({ from, to }) => ran.has(from) && ran.has(to)),
    calls: withSamples(tracedCalls(state), state),
    capabilities: tracedCapabilities(state, events),
    tasks: [...state.tasks].map(([id, { runningSince, durationMs }]) =>
      runningSince !== undefined ? { id, status: "unfinished" } : { id, status: "finished", durationMs },
    ),
    skipped: skipped.flatMap((task) => task.tool ?? []),
    unusedReads: state.unusedReads.toArray(),
  };
}
