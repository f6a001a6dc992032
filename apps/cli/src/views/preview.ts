import type { Preview, PreviewedCall } from "@reprise/contracts";
import { callLines, numbering, reviewCall, summaryOf } from "@reprise/review";
import { bold, count, type Line, yellow } from "../terminal/text.ts";
import { BRIEFLY } from "./decision.ts";
import { errorLines, section } from "./run.ts";

export function dryRunLines(preview: Preview, code: string | undefined): Line[] {
  const { calls, others, undos, incomplete, error, diagnostics = [] } = preview;
  const possibleError = incomplete?.possibleError;
  const numberOf = numbering([...calls, ...others]);
  const previewedLines = (call: PreviewedCall, label: string): Line[] => {
    const [heading = "", ...rest] = callLines(reviewCall(call, numberOf), BRIEFLY, label);
    return [[heading, call.gated ? yellow("  needs approval") : ""], ...rest];
  };
  const numbered = (call: PreviewedCall): Line[] => previewedLines(call, `${numberOf(call.id)}. `);
  const found = calls.length === 0 ? "no write" : `${count(calls.length, "call")}: ${summaryOf(calls)}`;
  return [
    ...calls.flatMap(numbered),
    ...section("Reads that could not be made yet", others.flatMap(numbered)),
    ...section(
      "Undos, if the run fails",
      undos.flatMap((undo) => previewedLines(undo, "")),
    ),
    ...section(
      "Diagnostics",
      diagnostics.map(({ line, message }) => (line ? `line ${line}: ${message}` : message)),
    ),
    bold(`The dry run sent no write. It found ${found}.`),
    ...(error ? ["The program would then fail:", ...errorLines(error, code)] : []),
    ...(incomplete && !error ? [[yellow("It is incomplete. "), incomplete.message]] : []),
    ...(possibleError ? ["The real run may not meet this error:", ...errorLines(possibleError, code)] : []),
  ];
}
