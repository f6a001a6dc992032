import type { Diagnostic } from "@reprise/contracts";
import { dim, type Line, red, yellow } from "../terminal/text.ts";
import { section } from "./run.ts";

export function diagnosticLines(diagnostics: readonly Diagnostic[]): Line[] {
  const lines = diagnostics.map(({ severity, line, column, task, message }): Line => [
    severity === "error" ? red("error") : yellow("hint "),
    dim(task === undefined ? `  line ${line}, column ${column}  ` : `  task ${task}  `),
    message,
  ]);
  return section("Diagnostics", lines);
}
