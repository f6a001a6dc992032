import type { Command } from "commander";
import type { Cli } from "../cli.ts";
import { askOwner } from "../owner/call.ts";
import { signInLink } from "../sign-in-link.ts";
import { onFirstSignal } from "../signals.ts";
import { cyan, dim } from "../terminal/text.ts";
import { relativeTime } from "../views/time.ts";

/** A background owner leaves when no command is attached, and would take the dashboard with it. */
async function keepOwner(cli: Cli): Promise<void> {
  if (cli.host.env.REPRISE_URL || !(await askOwner(cli.place.dataDir, "attach"))?.isBackground) return;
  if (!cli.isInteractive) {
    return cli.note(`Reprise stops when it is idle. ${cli.formatCommand("serve")} keeps the dashboard up.`);
  }
  cli.note(dim("Keeping Reprise up for the dashboard. Ctrl-C ends that."));
  const { promise, resolve } = Promise.withResolvers<void>();
  using _listening = onFirstSignal(cli.host, ["SIGINT", "SIGTERM", "SIGHUP"], resolve);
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
