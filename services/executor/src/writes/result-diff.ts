// How a read's result has changed, for a person to see.
import type { CallOutcome } from "@reprise/contracts";
import { isJsonObject, type Json, sameJson } from "@reprise/util/json";
import { structuredPatch } from "diff";

const DIFF_CHARS_MAX = 4000;
const LINE_CHARS_MAX = 300;
const DIFF_TIMEOUT_MS = 200;

/** Cut at punctuation and not at a length, so that an insertion does not shift all that follows. */
function shortLines(text: string): string[] {
  return text
    .split("\n")
    .flatMap((line) => (line.length > LINE_CHARS_MAX ? line.split(/(?<=[,.;>])/) : line));
}

/** One line for each scalar, under its path, and text as text. */
function linesOf(value: Json, path: string): string[] {
  const label = path === "" ? [] : [`${path}:`];
  if (typeof value === "string" && (path === "" || value.includes("\n") || value.length > LINE_CHARS_MAX)) {
    return [...label, ...shortLines(value)];
  }
  const entries =
    Array.isArray(value) || isJsonObject(value) ? Object.entries<Json>(value as Record<string, Json>) : [];
  if (entries.length === 0) return [[...label, JSON.stringify(value)].join(" ")];
  if (Array.isArray(value)) return value.flatMap((item: Json) => linesOf(item, `${path}[]`));
  return entries
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([key, inner]) => linesOf(inner, path === "" ? key : `${path}.${key}`));
}

function textOf(outcome: CallOutcome): string {
  const lines =
    outcome.kind === "value" ? linesOf(outcome.value, "") : [`(an error: ${outcome.error.message})`];
  return `${lines.join("\n")}\n`;
}

/** The lines of a unified diff. */
function diffLines(before: CallOutcome, after: CallOutcome): string[] {
  const options = { context: 2, timeout: DIFF_TIMEOUT_MS };
  const patch = structuredPatch("", "", textOf(before), textOf(after), undefined, undefined, options);
  return (
    patch?.hunks.flatMap(({ lines }, index) => (index === 0 ? lines : ["…", ...lines])) ?? [
      "… (too much has changed to show)",
    ]
  );
}

function bounded(lines: readonly string[]): string {
  const whole = lines.join("\n");
  if (whole.length <= DIFF_CHARS_MAX) return whole;
  return `${whole.slice(0, DIFF_CHARS_MAX).toWellFormed()}\n… (${whole.length - DIFF_CHARS_MAX} more characters)`;
}

/** Nothing if there is no change. An error's text may vary: what counts is that there still is nothing to read. */
export function changeFrom(before: CallOutcome, after: CallOutcome): string | undefined {
  const isUnchanged = before.kind === "value" ? sameJson(before, after) : after.kind === "error";
  return isUnchanged ? undefined : bounded(diffLines(before, after));
}

/** For an answer about a part of what was read before, where only lines that are new can show a change. */
export function additionsTo(whole: CallOutcome, part: CallOutcome): string | undefined {
  const known = new Set(textOf(whole).split("\n"));
  const added = textOf(part)
    .split("\n")
    .filter((line) => !known.has(line) && !line.endsWith(": []"));
  return added.length > 0 ? bounded(added.map((line) => `+${line}`)) : undefined;
}
