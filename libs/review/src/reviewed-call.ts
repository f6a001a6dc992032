// One call as a person is shown it.
import type { ChangedRead, PreviewedCall, Reference, ResultPart, ShownCall } from "@reprise/contracts";
import { targetOf } from "@reprise/run";
import type { Json, JsonObject } from "@reprise/util/json";
import { type DiffLine, parseDiff } from "./diff-lines.ts";
import { revealHidden, revealInLine } from "./reveal-hidden.ts";

const INLINE_CHARS_MAX = 120;

export interface ShownArgument {
  readonly name: string;
  /** `inline` is JSON on one line. `text` is a long string as it reads, and `json` is indented. */
  readonly form: "inline" | "text" | "json";
  readonly text: string;
  /** The call's `change` shows all that this would change, and so stands in its place. */
  readonly isInDiff: boolean;
  /** The numbers of the calls whose results go into it. With none it is literal, whatever it looks like. */
  readonly fromCalls: readonly string[];
}

/** A diff against what a read gave. With no lines, the two are the same. */
export interface ShownChange {
  readonly tool: string;
  readonly target: string;
  readonly lines: readonly DiffLine[];
}

export interface ReviewedCall {
  /** What `leaveOut` takes. */
  readonly id: string;
  /** What a person knows it by. A review counts its calls from 1. */
  readonly number: string;
  readonly tool: string;
  /** What it is about, such as a path. It may be cut. */
  readonly target: string;
  readonly line?: number | undefined;
  /** Short ones first. */
  readonly args: readonly ShownArgument[];
  /** What the write changes in the thing that the run read. */
  readonly change?: ShownChange | undefined;
  /** How it differs from the nearest call of a preview that was approved. */
  readonly difference?: readonly DiffLine[] | undefined;
  /** Why approving all does not cover it. */
  readonly asksAgain?: string | undefined;
}

export type CallToReview = ShownCall & Partial<Pick<PreviewedCall, "references" | "changes" | "asksAgain">>;
type NumberOf = (id: string) => string;

const partsOf = (reference: Reference): (string | ResultPart)[] =>
  "value" in reference ? [reference.value] : reference.text;

function describePart(part: string | ResultPart, numberOf: NumberOf): string {
  if (typeof part === "string") return part;
  const result = `result of call ${numberOf(part.call)}${part.path.length > 0 ? `: ${part.path.join(".")}` : ""}`;
  return part.computed ? `‹computed from ${result}›` : `‹${result}›`;
}

function replaceAt(value: Json, [key, ...rest]: readonly string[], text: string): Json {
  if (key === undefined) return text;
  const inner = replaceAt((value as JsonObject)[key] ?? null, rest, text);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...(value as JsonObject), [key]: inner };
}

/** A preview names results by the run's ids for calls, which also count reads. */
function withCallNumbers({ args, references = [] }: CallToReview, numberOf: NumberOf): JsonObject {
  return references.reduce((filled, reference) => {
    const text = partsOf(reference).map((part) => describePart(part, numberOf));
    return replaceAt(filled, reference.at, text.join("")) as JsonObject;
  }, args);
}

function showValue(value: Json): Pick<ShownArgument, "form" | "text"> {
  const inline = JSON.stringify(value);
  const isLong = inline.length > INLINE_CHARS_MAX;
  if (typeof value === "string" && (isLong || value.includes("\n")))
    return { form: "text", text: revealHidden(value) };
  return isLong
    ? { form: "json", text: revealHidden(JSON.stringify(value, null, 2)) }
    : { form: "inline", text: revealHidden(inline) };
}

export function showChange({ tool, args, diff }: ChangedRead): ShownChange {
  return { tool: revealInLine(tool), target: revealInLine(targetOf(args)), lines: parseDiff(diff) };
}

export function reviewCall(call: CallToReview, numberOf: NumberOf): ReviewedCall {
  const args = withCallNumbers(call, numberOf);
  const [read] = call.changes ?? [];
  const change = read && showChange(read);
  const replaced = change?.lines.some(({ kind }) => kind === "cut") ? [] : (read?.replaces ?? []);
  const shown = Object.entries(args).map(([name, value]): ShownArgument => {
    const parts = (call.references ?? []).filter(({ at }) => at[0] === name).flatMap(partsOf);
    const fromCalls = [
      ...new Set(parts.flatMap((part) => (typeof part === "string" ? [] : numberOf(part.call)))),
    ];
    const isInDiff = replaced.includes(name) && fromCalls.length === 0;
    return { name: revealInLine(name), ...showValue(value), isInDiff, fromCalls };
  });
  const lengthOf = ({ form, text }: ShownArgument): number => (form === "inline" ? 0 : text.length);
  return {
    id: call.id,
    number: numberOf(call.id),
    tool: revealInLine(call.tool),
    target: revealInLine(targetOf(args)),
    line: call.line,
    args: shown.toSorted((a, b) => lengthOf(a) - lengthOf(b)),
    change,
    asksAgain: call.asksAgain && revealInLine(call.asksAgain),
  };
}

/** Numbers these calls from 1, in the order given. */
export function numbering(calls: readonly { readonly id: string }[]): NumberOf {
  const numbers = new Map(calls.map(({ id }, index) => [id, String(index + 1)]));
  return (id) => numbers.get(id) ?? "?";
}

/** For example "16 × fs:write_file, 1 × git:git_commit". */
export function summaryOf(calls: readonly { readonly tool: string }[]): string {
  return [...Map.groupBy(calls, ({ tool }) => tool)]
    .map(([tool, { length }]) => `${length} × ${revealInLine(tool)}`)
    .join(", ");
}
