import type { Preview, PreviewedCall } from "@reprise/contracts";
import { bold, count, dim, indent, type Line, yellow } from "../terminal/text.ts";
import { callLines, diffLines } from "./decision.ts";
import { errorLines, section } from "./run.ts";

function previewedLines(call: PreviewedCall): Line[] {
  const [title = "", ...args] = callLines(call, false);
  const changes = (call.changes ?? []).flatMap(({ tool, diff }): Line[] =>
    diff === ""
      ? [dim(`It is what ${tool} gave.`)]
      : [dim(`Compared with what ${tool} gave:`), ...diffLines(diff)],
  );
  return [
    [dim(`${call.id}. `), title, call.gated ? yellow("  needs approval") : ""].flat(),
    ...args,
    ...indent(changes),
  ];
}

function summaryOf(calls: readonly PreviewedCall[]): string {
  const byTool = [...Map.groupBy(calls, ({ tool }) => tool)].map(
    ([tool, { length }]) => `${length} × ${tool}`,
  );
  return calls.length === 0 ? "no write" : `${count(calls.length, "call")}: ${byTool.join(", ")}`;
}

export function dryRunLines(preview: Preview, code: string | undefined): Line[] {
  const { calls, others, undos, incomplete, error, diagnostics = [] } = preview;
  const possibleError = incomplete?.possibleError;
  return [
    ...calls.flatMap(previewedLines),
    ...section("Reads that could not be made yet", others.flatMap(previewedLines)),
    ...section("Undos, if the run fails", undos.flatMap(previewedLines)),
    ...section(
      "Diagnostics",
      diagnostics.map(({ line, message }) => (line ? `line ${line}: ${message}` : message)),
    ),
    bold(`The dry run sent no write. It found ${summaryOf(calls)}.`),
    ...(error ? ["The program would then fail:", ...errorLines(error, code)] : []),
    ...(incomplete && !error ? [[yellow("It is incomplete. "), incomplete.message]] : []),
    ...(possibleError ? ["The real run may not meet this error:", ...errorLines(possibleError, code)] : []),
  ];
}
