import { statSync } from "node:fs";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import type { RecoveredRun } from "../../backup/recover-runs.ts";
import { checkBackup, type CheckedBackup, restoreBackup, type RestoreOptions } from "../../backup/restore.ts";
import type { Cli } from "../../core/cli.ts";
import { withFolder } from "../../hosting/exclusive.ts";
import { count, indent, type Line, table } from "../../terminal/text.ts";

interface Flags extends RestoreOptions {
  readonly check?: boolean;
}

function summaryOf({ takenAt, version, inventory, keys }: CheckedBackup) {
  return { takenAt, version, runs: inventory.runs, tenants: inventory.tenants, keys: Object.keys(keys) };
}

function contentsOf({ takenAt, inventory }: CheckedBackup): string {
  return `${count(inventory.runs, "run")} of ${count(inventory.tenants, "tenant")}, as of ${takenAt}`;
}

function listOf(recovered: readonly RecoveredRun[], state: RecoveredRun["state"], heading: string): Line[] {
  const rows = recovered.filter((run) => run.state === state).map(({ tenant, run }) => [tenant, run]);
  return rows.length === 0 ? [] : ["", heading, ...indent(table(rows))];
}

function adviceFor(cli: Cli, { keys }: CheckedBackup, recovered: readonly RecoveredRun[]): Line[] {
  const { env } = cli.host;
  return [
    "secret.key" in keys
      ? `Its keys are in ${cli.paths.dataDir}.`
      : "It holds no keys: give Reprise the secret key that it had then.",
    ...(env.REPRISE_NATS_URL || env.REPRISE_DATABASE_URL
      ? ["Unless PostgreSQL is empty, run `reprise rebuild` once Reprise has started."]
      : []),
    ...listOf(
      recovered,
      "paused",
      "These runs are paused, as they may have sent writes since. Check each, then `reprise resume` or `abort` it:",
    ),
    ...listOf(recovered, "going_on", "These runs go on when Reprise starts:"),
    ...listOf(
      recovered,
      "ending",
      "These runs were ending, and may send an undo or a last write a second time:",
    ),
  ];
}

async function restore(cli: Cli, file: string, flags: Flags): Promise<void> {
  const { env } = cli.host;
  if (env.REPRISE_URL && !flags.check)
    throw new UsageError("A restore writes the log itself, not through a gateway. Unset REPRISE_URL.");
  // A pipe would pass the check, and then have nothing left to give to a log that had been emptied for it.
  const isStream = statSync(cli.path(file), { throwIfNoEntry: false })?.isFile() === false;
  if (file === "-" || (isStream && !flags.check))
    throw new UsageError(
      `A restore reads its backup twice, so it needs an ordinary file, and ${file} is not one.`,
    );
  const backup = await checkBackup(cli.path(file));
  if (flags.check) return cli.print(summaryOf(backup), () => [`${file} is whole: ${contentsOf(backup)}.`]);
  const unfinished = await withFolder(cli, (dataDir) => restoreBackup(backup, { dataDir, env }, flags));
  cli.print({ ...summaryOf(backup), unfinished }, () => [
    `Restored ${contentsOf(backup)}.`,
    ...adviceFor(cli, backup, unfinished),
  ]);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<file>", "what `reprise backup` wrote")
    .option("--check", "only read the file, and say whether it is whole")
    .option("--replace", "discard all that the log holds now")
    .option("--resume", "do not pause unfinished runs: nothing has run since the backup")
    .action((file: string, flags: Flags) => restore(cli, file, flags));
}
