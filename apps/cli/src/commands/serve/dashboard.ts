import { askOwner, folderServedAt } from "@reprise/data-folder";
import { UsageError } from "@reprise/util/usage-error";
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

/** Nothing is sent to the address, which any web page may have told the user to paste. */
async function turnTo(cli: Cli, typed: string): Promise<void> {
  const { env } = cli.host;
  const address = URL.parse(typed);
  if (!address?.host)
    throw new UsageError("Give the dashboard's address, starting with http:// or https://.");
  if (env.REPRISE_URL) {
    if (URL.parse(env.REPRISE_URL)?.origin === address.origin) return;
    throw new UsageError(`REPRISE_URL names another Reprise than ${address.origin}. Change it, or unset it.`);
  }
  const data = await folderServedAt(address, env);
  if (data === undefined) {
    throw new Error(
      `No Reprise of yours on this machine serves ${address.origin}. Paste a key into its sign-in page, or leave the address out and give the --config or --data that it was started with.`,
    );
  }
  cli.flags = { json: cli.flags.json, data };
}

/** No browser is started with the link, since other users of the machine can read a process's arguments. */
async function dashboard(cli: Cli, address: string | undefined): Promise<void> {
  if (address !== undefined) await turnTo(cli, address);
  const link = await signInLink(await cli.connect());
  cli.note(`This link signs one browser in, and expires ${relativeTime(link.expiresAt)}:`);
  cli.print(link, () => [cyan(link.url)]);
  await keepOwner(cli);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[address]", "of the Reprise that is meant, as its sign-in page gives it")
    .action((address?: string) => dashboard(cli, address));
}
