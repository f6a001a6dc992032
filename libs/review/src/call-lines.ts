// A call as lines of text, for a terminal or a form.
import {
  bold,
  count,
  cyan,
  dim,
  green,
  indent,
  type Line,
  onGreen,
  onRed,
  quoted,
  red,
  yellow,
} from "@reprise/util/styled-text";
import type { DiffLine } from "./diff-lines.ts";
import type { ReviewedCall, ShownArgument, ShownChange } from "./reviewed-call.ts";

/** With none of these, a call is shown with nothing cut, and with its diff in place of what that is of. */
export interface Detail {
  /** Longer arguments are cut, and say so. */
  readonly argumentLinesMax?: number;
  /** Leaves out the unchanged lines around a change. */
  readonly changesOnly?: boolean;
  /** Also shows the arguments that a diff stands for. */
  readonly payloads?: boolean;
}

function diffLine({ kind, parts }: DiffLine): Line {
  const text = parts.map((part) => part.text).join("");
  switch (kind) {
    case "removed":
      return [red("- "), parts.map((part) => (part.isChanged ? onRed : red)(part.text))];
    case "added":
      return [green("+ "), parts.map((part) => (part.isChanged ? onGreen : green)(part.text))];
    case "same":
      return dim(`  ${text}`);
    case "gap":
      return dim(text);
    case "cut":
      return yellow(text);
  }
}

export function diffLines(lines: readonly DiffLine[], { changesOnly }: Detail = {}): Line[] {
  return lines
    .filter(({ kind }) => !changesOnly || kind !== "same")
    .map((line) => [dim("│ "), diffLine(line)]);
}

function argumentLines({ name, form, text, fromCalls }: ShownArgument, detail: Detail): Line[] {
  const source =
    fromCalls.length > 0 ? yellow(`  (filled in once call ${fromCalls.join(" and ")} is made)`) : "";
  if (form === "inline") return [[cyan(name), ": ", text, source]];
  const lines = quoted(text);
  const shown = lines.slice(0, detail.argumentLinesMax);
  const cut =
    shown.length < lines.length ? [yellow(`… and ${count(lines.length - shown.length, "more line")}`)] : [];
  return [[cyan(name), ":", source], ...indent([...shown, ...cut])];
}

function changeLines(
  { tool, lines }: ShownChange,
  replaced: readonly ShownArgument[],
  detail: Detail,
): Line[] {
  const names = replaced.length > 0 ? [cyan(replaced.map(({ name }) => name).join(", ")), ": "] : [];
  const words = lines.length === 0 ? `no change to what ${tool} gave` : `changes to what ${tool} gave`;
  return [[names, dim(words)], ...indent(diffLines(lines, detail))];
}

export function callLines(call: ReviewedCall, detail: Detail, label: string = ""): Line[] {
  const { args, change, difference, asksAgain, line } = call;
  const replaced = args.filter(({ isInDiff }) => isInDiff);
  const shown = detail.payloads ? args : args.filter(({ isInDiff }) => !isInDiff);
  return [
    [label, bold(call.tool), dim(line === undefined ? "" : `  line ${line}`)],
    ...indent([
      ...(asksAgain ? [yellow(`It will ask again. ${asksAgain}`)] : []),
      ...shown.flatMap((argument) => argumentLines(argument, detail)),
      ...(change ? changeLines(change, replaced, detail) : []),
      ...(difference
        ? [yellow("It differs from what you were shown:"), ...indent(diffLines(difference, detail))]
        : []),
    ]),
  ];
}

export function numberedCallLines(call: ReviewedCall, detail: Detail): Line[] {
  return callLines(call, detail, `${call.number}. `);
}
