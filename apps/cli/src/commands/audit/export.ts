import { pipeline } from "node:stream/promises";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { Cli } from "../../core/cli.ts";
import { saveStream } from "../../input/files.ts";
import { findRun, RUN_ARGUMENT } from "../../runs/find.ts";

interface Flags {
  readonly from?: string;
  readonly to?: string;
  readonly all?: boolean;
  readonly output?: string;
}

async function exportRuns(
  cli: Cli,
  run: string | undefined,
  { from, to, all, output }: Flags,
): Promise<void> {
  const isPeriod = all === true || from !== undefined || to !== undefined;
  if (isPeriod === (run !== undefined)) throw new UsageError("Give either a run, or --from, --to or --all.");
  if (output === undefined && cli.host.stdout.isTTY) {
    throw new UsageError("An export is not for a terminal. Give --output FILE, or redirect it.");
  }
  const client = await cli.connect();
  const bytes = await (run === undefined
    ? client.exportRuns({ from, to })
    : client.exportRun((await findRun(client, run)).id));
  if (output === undefined || output === "-") return pipeline(bytes, cli.host.stdout, { end: false });
  const file = cli.path(output);
  await saveStream(bytes, file);
  cli.print({ file }, () => [`Wrote ${output}. \`reprise replay\` checks it, on any machine.`]);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("[run]", RUN_ARGUMENT)
    .option("--from <time>", "the runs submitted since this ISO 8601 date or time")
    .option("--to <time>", "the runs submitted before this one")
    .option("--all", "every run")
    .option("-o, --output <file>", "where to write (default: standard output)")
    .action((run: string | undefined, flags: Flags) => exportRuns(cli, run, flags));
}
