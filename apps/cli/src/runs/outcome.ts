import type { RunStatus, RunView } from "@reprise/contracts";
import type { Cli } from "../core/cli.ts";
import { EXIT, type ExitCode } from "../core/exit.ts";
import { briefChangeLines } from "../views/changes.ts";
import { caveatLines, errorLines, headline, mendLines, waitLines } from "../views/run.ts";

export const EXIT_BY_STATUS: Record<RunStatus, ExitCode> = {
  completed: EXIT.ok,
  failed: EXIT.failed,
  aborted: EXIT.failed,
  waiting: EXIT.waiting,
  running: EXIT.waiting,
};

/** Stdout gets the result alone, as JSON, so that it can be piped. All the rest goes to stderr. */
export function reportOutcome(
  cli: Cli,
  view: RunView,
  options: { code?: string; quiet?: boolean } = {},
): void {
  if (!options.quiet || view.status !== "completed") {
    cli.stderr.lines([
      headline(view),
      ...(view.error ? errorLines(view.error, options.code) : []),
      ...briefChangeLines(view.changes),
      ...mendLines(view, cli.formatCommand),
      ...waitLines(view, cli.formatCommand),
    ]);
  }
  cli.stderr.lines(caveatLines(view));
  if (cli.flags.json) cli.stdout.json(view);
  else if (view.status === "completed" || view.result !== undefined) cli.stdout.json(view.result ?? null);
}
