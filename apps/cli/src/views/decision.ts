import type { ChangedRead, Decision, EarlierWrite, ShownCall } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import {
  bold,
  clip,
  count,
  cyan,
  dim,
  green,
  indent,
  type Line,
  linesOf,
  red,
  yellow,
} from "../terminal/text.ts";
import { relativeTime } from "./time.ts";

const INLINE_CHARS_MAX = 80;
const RESULT_CHARS_MAX = 100;
const ARGUMENT_LINES_MAX = 30;

/** The bar keeps a text of many lines from passing for Reprise's own words. */
export function quoted(text: string): Line[] {
  return linesOf(text).map((line) => [dim("│ "), line]);
}

function argumentLines(name: string, value: Json, inFull: boolean): Line[] {
  const isText = typeof value === "string" && value.includes("\n");
  const inline = JSON.stringify(value);
  const isLarge = typeof value === "object" && inline.length > INLINE_CHARS_MAX;
  if (!isText && !isLarge) return [[cyan(name), ": ", inline]];
  const lines = quoted(isText ? value : JSON.stringify(value, null, 2));
  const hidden = inFull ? 0 : Math.max(0, lines.length - ARGUMENT_LINES_MAX);
  const cut = hidden === 0 ? [] : [yellow(`… and ${count(hidden, "more line")}`)];
  return [[cyan(name), ":"], ...indent([...lines.slice(0, lines.length - hidden), ...cut])];
}

export function callLines({ tool, args, line }: ShownCall, inFull: boolean): Line[] {
  const lines = Object.entries(args).flatMap(([name, value]) => argumentLines(name, value, inFull));
  return [[bold(tool), dim(line === undefined ? "" : `  line ${line}`)], ...indent(lines)];
}

export function diffLines(diff: string): Line[] {
  const coloured = (line: string): Line =>
    (line.startsWith("+") ? green : line.startsWith("-") ? red : dim)(line);
  return diff.split("\n").map((line) => [dim("│ "), coloured(line)]);
}

function changeLines({ tool, args, diff }: ChangedRead): Line[] {
  return [
    [bold(tool), " ", dim(clip(JSON.stringify(args), RESULT_CHARS_MAX)), " has changed:"],
    ...indent(diffLines(diff)),
  ];
}

function earlierLines({ run, tool, args, result }: EarlierWrite): Line[] {
  const brief = (value: Json): string => clip(JSON.stringify(value), RESULT_CHARS_MAX);
  return [
    [dim(`Run ${run} sent `), tool, " ", brief(args)],
    ...indent([
      result === undefined ? "Nobody knows whether it happened." : [dim("It gave "), brief(result)],
    ]),
  ];
}

function questionLines({ question = "", choices = [], schema }: Decision): Line[] {
  const shown = (choice: Json) => (typeof choice === "string" ? choice : JSON.stringify(choice));
  const needsSchema = schema !== undefined && JSON.stringify(schema) !== '{"type":"boolean"}';
  return [
    ...quoted(question),
    ...choices.map((choice, index): Line => [cyan(`${index + 1}. `), shown(choice)]),
    ...(needsSchema ? [dim(`The answer must fit ${JSON.stringify(schema)}`)] : []),
  ];
}

function checkpointLines({ layer }: Decision): Line[] {
  const results = Object.entries(layer?.results ?? {});
  return [
    ...results.map(([task, value]): Line => [
      cyan(task),
      " gave ",
      clip(JSON.stringify(value), RESULT_CHARS_MAX),
    ]),
    `Next: ${layer?.tasks.join(", ") ?? "the rest"}`,
  ];
}

function titleOf({ kind, calls = [], layer, audience }: Decision): string {
  switch (kind) {
    case "approval":
      return calls.length === 1 ? "This call needs approval" : `These ${calls.length} calls need approval`;
    case "checkpoint":
      return layer ? `Checkpoint before layer ${layer.index}` : "Checkpoint";
    case "question":
      return audience === "agent" ? "The program asks the agent" : "The program asks";
    case "repeat":
      return "This may repeat an earlier write";
    case "in_doubt":
      return "This write may or may not have happened";
  }
}

/** What is being decided. Unless `inFull`, long arguments are cut, and say so. */
export function decisionLines(decision: Decision, inFull: boolean): Line[] {
  const { id, kind, calls = [], upcoming = [], changes = [], reason, expiresAt } = decision;
  const later = upcoming.map(({ tool, line }) => (line === undefined ? tool : `${tool} (line ${line})`));
  return [
    [yellow(titleOf(decision)), dim(`  ${id}, expires ${relativeTime(expiresAt)}`)],
    ...indent([
      ...(reason === undefined ? [] : quoted(reason)),
      ...changes.flatMap(changeLines),
      ...(kind === "question" ? questionLines(decision) : []),
      ...(kind === "checkpoint" ? checkpointLines(decision) : []),
      ...calls.flatMap((call) => callLines(call, inFull)),
      ...(decision.repeats ?? []).flatMap(earlierLines),
      ...(decision.likeThis ?? []).map(({ when }) => dim(`Calls like this: ${when}`)),
      ...(later.length === 0 ? [] : [dim(`Still to come: ${later.join(", ")}`)]),
    ]),
  ];
}

/** The commands that answer it. */
export function answerCommands(run: string, { id, kind }: Decision): string[] {
  if (kind === "question") return [`answer ${run} VALUE --decision ${id}`];
  if (kind === "repeat") return ["reuse", "retry", "reject"].map((action) => `${action} ${run} ${id}`);
  const accepting =
    kind === "in_doubt"
      ? [`retry ${run} ${id}`, `resolve ${run} RESULT --decision ${id}`]
      : [`approve ${run} ${id}`];
  return [...accepting, `reject ${run} ${id}`];
}
