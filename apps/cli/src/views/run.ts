import {
  hasWorkToContinue,
  type Preview,
  type RunError,
  type RunStatus,
  type RunView,
  type ShownCall,
  type ShownModelAnswer,
} from "@reprise/contracts";
import { reviewOf } from "@reprise/review";
import {
  bold,
  clip,
  cyan,
  dim,
  green,
  indent,
  type Line,
  linesOf,
  red,
  yellow,
  quoted,
} from "../terminal/text.ts";
import { changeLines } from "./changes.ts";
import { waitingLines } from "./decision.ts";
import { proposalLines } from "./searches.ts";
import { duration, relativeTime } from "./time.ts";

const PREVIEW_CHARS_MAX = 100;
const STATUS_COLORS = { running: cyan, waiting: yellow, completed: green, failed: red, aborted: red };

/** Turns `approve RUN` into a command that can be pasted. */
type FormatCommand = (command: string) => string;

/** By decision. */
type Previews = ReadonlyMap<string, Preview | undefined>;

export function statusOf(status: RunStatus): Line {
  return STATUS_COLORS[status](status);
}

/** A status, and what it leaves out: that the run is paused, or has failed and is not yet over. */
export function standingOf({ status, paused, endsAs }: Pick<RunView, "status" | "paused" | "endsAs">): Line {
  if (endsAs) return [statusOf(endsAs), status === "waiting" ? yellow(", undo waiting") : ", winding down"];
  return paused ? yellow("paused") : statusOf(status);
}

export function preview(value: unknown): string {
  return clip(JSON.stringify(value ?? null).slice(0, 2 * PREVIEW_CHARS_MAX), PREVIEW_CHARS_MAX);
}

export function jsonLines(value: unknown): string[] {
  return linesOf(JSON.stringify(value, null, 2));
}

export function section(title: string, lines: readonly Line[]): Line[] {
  return lines.length === 0 ? [] : [bold(title), ...indent(lines)];
}

function excerpt(code: string | undefined, { line, column = 1 }: RunError): Line[] {
  const text = line === undefined ? undefined : code?.split("\n")[line - 1];
  if (text === undefined) return [];
  const from = Math.max(0, column - PREVIEW_CHARS_MAX);
  const shown = text.slice(from, from + 2 * PREVIEW_CHARS_MAX);
  const lead = shown.slice(0, column - 1 - from).replace(/[^\t]/g, " ");
  const margin = `${line} │ `;
  return [
    [dim(margin), shown],
    [" ".repeat(margin.length), lead, red("^")],
  ];
}

/** With `code`, also the line at which it arose. */
export function errorLines(error: RunError, code?: string): Line[] {
  const { name, message, line, column, task } = error;
  const place = Object.entries({ task, line, column }).filter(([, value]) => value !== undefined);
  const where = place.length === 0 ? "" : `  (${place.map((part) => part.join(" ")).join(", ")})`;
  const [first = "", ...rest] = linesOf(message);
  return [[red(`${name}: `), first, dim(where)], ...indent([...rest, ...excerpt(code, error)])];
}

export function headline(view: RunView): Line {
  const { id, endsAs, createdAt, endedAt } = view;
  const took = endedAt === undefined ? "" : ` after ${duration(endedAt - createdAt)}`;
  return ["Run ", bold(id), endedAt === undefined && !endsAs ? " is " : " ", standingOf(view), dim(took)];
}

const briefly = (calls: readonly Pick<ShownCall, "tool" | "args">[] = []): Line[] =>
  calls.map(({ tool, args }) => [tool, " ", dim(preview(args))]);

export function laterWriteLines({ forkOf }: RunView): Line[] {
  return [
    ...section("The original sent these writes later", briefly(forkOf?.laterWrites)),
    ...section("The original has undone its work, with", briefly(forkOf?.laterUndos)),
  ];
}

/** Where what was sent is not simply what the program says. */
export function caveatLines({ editedCalls = [], warnings = [], droppedWrites }: RunView): Line[] {
  const edits = editedCalls.map((call) => [
    briefly([call]),
    " in place of ",
    dim(preview(call.requestedArgs)),
  ]);
  const unlisted = droppedWrites ? droppedWrites.count - droppedWrites.writes.length : 0;
  const dropped = [...briefly(droppedWrites?.writes), ...(unlisted > 0 ? [dim(`and ${unlisted} more`)] : [])];
  return [
    ...section("Edited calls", edits),
    ...section("Earlier writes that this run did not make", dropped),
    ...section("Warnings", warnings),
  ];
}

function modelAnswerLines(answer: ShownModelAnswer): Line[] {
  const { decision, layer, model, action, confidence, reason, passedToPerson } = answer;
  const passed = passedToPerson ? yellow(", so a person was asked") : "";
  return [
    [`${decision}, before layer ${layer}: ${model} said ${action} with confidence ${confidence}`, passed],
    ...quoted(reason),
  ];
}

/** What the run waits for, and how to give it that. */
export function waitLines(view: RunView, formatCommand: FormatCommand, previews?: Previews): Line[] {
  const { id: run, intent } = view;
  return [
    ...view.pending.flatMap((decision) =>
      waitingLines(reviewOf({ run, intent, decision }, previews?.get(decision.id)), formatCommand),
    ),
    ...section(
      "Proposed; accept it with replan --tasks",
      view.endedAt === undefined || view.status === "completed" ? proposalLines(view.proposal) : [],
    ),
    ...(view.paused && view.endedAt === undefined
      ? indent([[dim("$ "), formatCommand(`resume ${run}`)]])
      : []),
  ];
}

export function mendLines(view: RunView, formatCommand: FormatCommand): Line[] {
  if (view.continuedBy !== undefined || !hasWorkToContinue(view)) return [];
  const command = formatCommand(`run FILE --continues ${view.id}`);
  return section("To mend it without repeating its writes", [[dim("$ "), command]]);
}

/** All that is known of a run. */
export function runLines(view: RunView, formatCommand: FormatCommand, previews: Previews): Line[] {
  const { intent, createdAt, logs, result, results = [], forkOf, planVersion = 1 } = view;
  return [
    headline(view),
    dim(`Submitted ${relativeTime(createdAt)}, at ${new Date(createdAt).toISOString()}`),
    ...(forkOf ? [dim(`Forked from ${forkOf.run} at ${forkOf.decision}`)] : []),
    ...(view.continues ? [dim(`Continues ${view.continues}`)] : []),
    ...(view.continuedBy ? [dim(`Continued by ${view.continuedBy}`)] : []),
    ...(planVersion > 1 ? [dim(`On version ${planVersion} of its plan`)] : []),
    ...section(
      "Capabilities",
      (view.capabilities ?? []).map(({ name, version }) => `${name}, version ${version}`),
    ),
    ...section("Intent", intent === undefined ? [] : linesOf(intent)),
    ...section("Log", logs.flatMap(quoted)),
    ...section("Result", result === undefined ? [] : jsonLines(result)),
    ...section(
      "Results so far",
      results.map(({ tool, value }) => [tool, " ", dim(preview(value))]),
    ),
    ...section("Checkpoints that a model answered", (view.modelAnswers ?? []).flatMap(modelAnswerLines)),
    ...laterWriteLines(view),
    ...caveatLines(view),
    ...(view.error ? errorLines(view.error) : []),
    ...changeLines(view.changes),
    ...mendLines(view, formatCommand),
    ...waitLines(view, formatCommand, previews),
  ];
}
