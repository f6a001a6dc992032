// A review as lines of text, for a terminal or a form.
import type { Decision, EarlierWrite } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { bold, clip, count, cyan, dim, indent, type Line, quoted, yellow } from "@reprise/util/styled-text";
import { callLines, type Detail, diffLines, numberedCallLines } from "./call-lines.ts";
import { revealInLine } from "./reveal-hidden.ts";
import type { Review } from "./review.ts";
import { type ReviewedCall, summaryOf } from "./reviewed-call.ts";

const RESULT_CHARS_MAX = 100;
const INTENT_CHARS_MAX = 300;
const TARGETS_MAX = 20;

const brief = (value: Json): string => clip(JSON.stringify(value), RESULT_CHARS_MAX);

function earlierLines({ run, tool, args, result }: EarlierWrite): Line[] {
  return [
    [dim(`Run ${run} sent `), tool, " ", brief(args)],
    ...indent([
      result === undefined ? "Nobody knows whether it happened." : [dim("It gave "), brief(result)],
    ]),
  ];
}

function checkpointLines({ layer }: Decision): Line[] {
  if (!layer) return [];
  const results = Object.entries(layer.results).map(([task, value]) => [cyan(task), " gave ", brief(value)]);
  const calling = layer.tools?.length ? `, calling ${revealInLine(layer.tools.join(", "))}` : "";
  return [...results, `Next: ${layer.tasks.join(", ")}${calling}`];
}

/** An empty line goes between those that have any lines. */
export function paragraphs(...parts: readonly (readonly Line[])[]): Line[] {
  return parts
    .filter((part) => part.length > 0)
    .flatMap((part, index) => (index === 0 ? part : ["", ...part]));
}

/** One line for each of the first calls, with no more than what it is about. */
export function targetLines(calls: readonly ReviewedCall[]): Line[] {
  const lines = calls
    .slice(0, TARGETS_MAX)
    .map(({ number, tool, target }) => [`${number}. ${tool} `, dim(target)]);
  return calls.length > TARGETS_MAX ? [...lines, dim(`and ${calls.length - TARGETS_MAX} more`)] : lines;
}

/** What it is for, who asked, and what it comes to. */
export function leadLines({ run, intent, requester, summary, undo, own, following }: Review): Line[] {
  return [
    ...(intent ? [[dim("Intent: "), bold(clip(intent, INTENT_CHARS_MAX))]] : []),
    requester ? [dim("Asked by: "), requester, dim(`, in run ${run}`)] : dim(`Run ${run}`),
    ...(own.length + following.length > 1 ? [[dim("Calls: "), summary]] : []),
    ...(undo ? [yellow(clip(undo, INTENT_CHARS_MAX))] : []),
  ];
}

/** All that comes after the lead. */
export function bodyLines(review: Review, detail: Detail): Line[] {
  const { decision, reason, changedReads, own, following, unasked, caveats } = review;
  const calls = [...own, ...following];
  const linesOfCall = calls.length + unasked.length > 1 ? numberedCallLines : callLines;
  return paragraphs(
    reason ? quoted(reason) : [],
    ...changedReads.map(({ tool, target, lines }) => [
      [bold(tool), ` ${target} has changed:`],
      ...indent(diffLines(lines, detail)),
    ]),
    decision.question === undefined ? [] : quoted(decision.question),
    checkpointLines(decision),
    ...calls.map((call) => linesOfCall(call, detail)),
    (decision.repeats ?? []).flatMap(earlierLines),
    unasked.length > 0
      ? [
          `The run would also make ${count(unasked.length, "call")} without asking: ${summaryOf(unasked)}`,
          ...indent(targetLines(unasked)),
        ]
      : [],
    caveats.map(yellow),
  );
}
