import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { findRun, RUN_ARGUMENT } from "../../runs/find.ts";
import { InboxWatcher, listInbox } from "../../runs/inbox.ts";
import { EXIT_BY_STATUS, reportOutcome } from "../../runs/outcome.ts";
import { RunWatcher, type WatchOptions } from "../../runs/run-watcher.ts";

export function define(command: Command, cli: Cli): void {
  command
    .argument("[run]", `${RUN_ARGUMENT}; with none, all that waits for a person`)
    .option("-q, --quiet", "show no progress")
    .action(async (run: string | undefined, options: WatchOptions) => {
      if (run === undefined)
        return cli.isInteractive && !cli.flags.json ? new InboxWatcher(cli).watch() : listInbox(cli);
      const { id } = await findRun(await cli.connect(), run);
      const view = await new RunWatcher(cli, id, options).untilSettled();
      reportOutcome(cli, view, options);
      cli.exitCode = EXIT_BY_STATUS[view.status];
    });
}
