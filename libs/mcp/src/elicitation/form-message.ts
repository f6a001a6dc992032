// What a form says. A person approves only what they were shown whole, so a form that must leave something out says so,
// and does not offer to approve it.
import {
  bodyLines,
  type Detail,
  leadLines,
  numberedCallLines,
  numberRanges,
  paragraphs,
  revealInLine,
  type Review,
  type ReviewedCall,
  summaryOf,
  targetLines,
} from "@reprise/review";
import { clip, count, indent, type Line, withoutStyles } from "@reprise/util/styled-text";

export const FORM_CHARS_MAX = 16_000;
/** For the account of what is left out, and the way to see it. */
const CLOSING_CHARS = 5000;
const SUMMARY_LINE_CHARS_MAX = 200;
const COMPACT: Detail = { changesOnly: true };

export interface FormMessage {
  readonly text: string;
  /** The following calls that it shows whole. Nothing if it is only a summary. */
  readonly shown: readonly ReviewedCall[] | undefined;
  /** It leaves something out, so it must be followed by where to see all. */
  readonly isPartial: boolean;
}

const textOf = (lines: readonly Line[]): string =>
  lines.map((line) => revealInLine(withoutStyles(line))).join("\n");

function headingOf(review: Review): Line[] {
  const risk = review.decision.kind === "in_doubt" ? " Retrying could make it happen twice." : "";
  return [`${review.title}.${risk}`, ...leadLines(review)];
}

function messageOf(review: Review, detail: Detail, closing: readonly Line[] = []): string {
  const rules = (review.decision.likeThis ?? []).map(
    ({ tool, when }) => `"Calls like this" are those of ${tool} for which this holds: ${when}`,
  );
  return textOf(paragraphs(headingOf(review), bodyLines(review, detail), rules, closing));
}

function notShown(calls: readonly ReviewedCall[]): Line[] {
  const lines = [
    `Not shown: ${count(calls.length, "call")}, ${numberRanges(calls)} (${summaryOf(calls)})`,
    ...indent(targetLines(calls)),
  ];
  return lines.map((line) => clip(withoutStyles(line), SUMMARY_LINE_CHARS_MAX));
}

/** The decision's own calls, and those of the following ones for which there is room. */
function partOf(review: Review, room: number): FormMessage | undefined {
  const showing = (following: readonly ReviewedCall[]): Review => ({ ...review, following });
  let left = room - CLOSING_CHARS - messageOf(showing([]), COMPACT).length;
  if (left < 0) return undefined;
  const { shown = [], unshown = [] } = Object.groupBy(review.following, (call) => {
    const { length } = textOf(["", "", ...numberedCallLines(call, COMPACT)]);
    if (length > left) return "unshown";
    left -= length;
    return "shown";
  });
  const closing = [
    "This form cannot hold every call. Those that it does not show will ask again.",
    ...notShown(unshown),
  ];
  return { text: messageOf(showing(shown), COMPACT, closing), shown, isPartial: true };
}

function summaryMessage(review: Review): FormMessage {
  const calls = [...review.own, ...review.following];
  const heading = headingOf(review).map((line) => clip(withoutStyles(line), SUMMARY_LINE_CHARS_MAX));
  const missing = calls.length > 0 ? "the arguments and any warnings" : "what is asked";
  const warning = `This is only a summary. It leaves out ${missing}, for which a form has no room, so here you can only reject it.`;
  const text = textOf(
    paragraphs(
      heading,
      targetLines(calls).map((line) => clip(withoutStyles(line), SUMMARY_LINE_CHARS_MAX)),
      [warning],
    ),
  );
  return { text, shown: undefined, isPartial: true };
}

export function formMessage(review: Review, room: number): FormMessage {
  for (const detail of [{}, COMPACT]) {
    const text = messageOf(review, detail);
    if (text.length <= room) return { text, shown: review.following, isPartial: false };
  }
  return partOf(review, room) ?? summaryMessage(review);
}
