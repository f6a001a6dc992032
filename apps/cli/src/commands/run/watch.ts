import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { findRun, RUN_ARGUMENT } from "../../runs/find.ts";
import { EXIT_BY_STATUS, reportOutcome } from "../../runs/outcome.ts";
import { RunWatcher, type WatchOptions } from "../../runs/run-watcher.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<run>", RUN_ARGUMENT)
    .option("-q, --quiet", "show no progress")
    .action(async (run: string, options: WatchOptions) => {
      const { id } = await findRun(await cli.connect(), run);
      const view = await new RunWatcher(cli, id, options).untilSettled();
      reportOutcome(cli, view, options);
      cli.exitCode = EXIT_BY_STATUS[view.status];
    });
}
