import type { CallToolResult } from "@modelcontextprotocol/server";
import type { Preview, PreviewedCall, RunError } from "@reprise/contracts";
import type { Json } from "@reprise/util/json";
import { excerptOf } from "./advice.ts";
import { fittingPreview, fittingStart, jsonReply, sizeOf } from "./fit.ts";

/** The share of a reply that each of its four parts beside the calls may take. */
const PART_SHARE = 0.1;
const ARGUMENT_CHARS_MIN = 200;
const COUNT_CHARS = 30;

function briefError({ name, message, line, column }: RunError, charsMax: number): RunError {
  return { name: fittingStart(name, COUNT_CHARS), message: fittingStart(message, charsMax), line, column };
}

/** As many as fit. The more calls there are, the more their arguments are cut. */
function fittingCalls(calls: readonly PreviewedCall[], charsMax: number): object[] {
  const argumentChars = Math.max(ARGUMENT_CHARS_MIN, Math.floor(charsMax / calls.length / 2));
  const shown: object[] = [];
  let left = charsMax;
  for (const { id, tool, args, gated, line, task } of calls) {
    const call = { id, tool, args: fittingPreview(args, argumentChars), gated, line, task };
    left -= sizeOf(call) + 1;
    if (left < 0) break;
    shown.push(call);
  }
  return shown;
}

function howToRun({ diagnostics = [] }: Preview): string {
  return diagnostics.some(({ severity }) => severity === "error")
    ? "Fix the errors in diagnostics, or execute will refuse it."
    : "To run it, execute it without dryRun.";
}

export function dryRunReply(preview: Preview, replyChars: number, code: string | undefined): CallToolResult {
  const { calls, complete, incomplete, error, diagnostics } = preview;
  const partChars = Math.floor(replyChars * PART_SHARE);
  const excerpt = code !== undefined && error && excerptOf(code, error);
  const tools = [...Map.groupBy(calls, ({ tool }) => tool)].map(([tool, { length }]) => [tool, length]);
  const head = {
    complete,
    error: error && briefError(error, partChars),
    incomplete: incomplete && {
      reason: incomplete.reason,
      message: fittingStart(incomplete.message, partChars),
      possibleError: incomplete.possibleError && briefError(incomplete.possibleError, partChars),
    },
    diagnostics: diagnostics && fittingPreview(diagnostics as Json, partChars),
    tools: fittingPreview(Object.fromEntries(tools) as Json, partChars),
    next: excerpt
      ? `No write was sent. Line ${error.line} is: ${fittingStart(excerpt, partChars)}`
      : `No write was sent.${error ? "" : ` ${howToRun(preview)}`}`,
  };
  const shown = fittingCalls(calls, replyChars - sizeOf(head) - 2 * COUNT_CHARS);
  const callsNotShown = calls.length - shown.length || undefined;
  return { ...jsonReply({ calls: shown, callsNotShown, ...head }), ...(error && { isError: true }) };
}
