import { askOwner } from "@reprise/data-folder";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { onFirstSignal, STOP_SIGNALS } from "../../core/signals.ts";
import { signInLink } from "../../gateway/sign-in-link.ts";
import { cyan, dim } from "../../terminal/text.ts";
import { relativeTime } from "../../views/time.ts";

/** A background owner leaves when no command is attached, and would take the dashboard with it. */
async function keepOwner(cli: Cli): Promise<void> {
  if (cli.host.env.REPRISE_URL || !(await askOwner(cli.paths.dataDir, "attach"))?.isBackground) return;
  if (!cli.isInteractive) {
    return cli.note(`Reprise stops when it is idle. ${cli.formatCommand("serve")} keeps the dashboard up.`);
  }
  cli.note(dim("Keeping Reprise up for the dashboard. Ctrl-C ends that."));
  const { promise, resolve } = Promise.withResolvers<void>();
  using _listening = onFirstSignal(cli.host, STOP_SIGNALS, resolve);
  await promise;
}

/** No browser is started with the link, since other users of the machine can read a process's arguments. */
async function dashboard(cli: Cli): Promise<void> {
  const link = await signInLink(await cli.connect());
  cli.note(`This link signs one browser in, and expires ${relativeTime(link.expiresAt)}:`);
  cli.print(link, () => [cyan(link.url)]);
  await keepOwner(cli);
}

export function define(command: Command, cli: Cli): void {
  command.action(() => dashboard(cli));
}
