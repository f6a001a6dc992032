import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { LogEntry } from "@reprise/bus";
import { handOffs } from "@reprise/contracts";
import { type LogLocation, wholeLog } from "@reprise/server";
import { packageVersion } from "@reprise/util/package-files";
import { UsageError } from "@reprise/util/usage-error";
import type { Command } from "commander";
import { encodeBackup, KEY_FILE } from "../../backup/backup-file.ts";
import { Inventory } from "../../backup/inventory.ts";
import type { Cli } from "../../core/cli.ts";
import { saveStream } from "../../input/files.ts";
import { count } from "../../terminal/text.ts";

/** Erasing and learning that are still to be done, each before what it leads to. Journals bring back the rest. */
const KEPT_HAND_OFFS = [
  handOffs.runErased,
  handOffs.tenantDeleting,
  handOffs.traceEmitted,
  handOffs.traceErased,
  handOffs.tenantDeleted,
];

function keysIn(dataDir: string): Record<string, string> {
  const names = existsSync(dataDir) ? readdirSync(dataDir).filter((name) => KEY_FILE.test(name)) : [];
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(dataDir, name), "utf8")]));
}

async function* entriesOf(location: LogLocation, inventory: Inventory): AsyncGenerator<LogEntry> {
  yield* inventory.watch(wholeLog(location).read(KEPT_HAND_OFFS.map(({ topic }) => topic)));
  if (inventory.entries > 0) return;
  // The wrong folder or server would otherwise give good-looking backups of nothing.
  const where = location.env.REPRISE_NATS_URL ? "on this NATS server" : `in ${location.dataDir}`;
  throw new Error(`There is no log ${where}. Check --config, --data and REPRISE_NATS_URL.`);
}

async function backUp(cli: Cli, file: string, flags: { readonly keys: boolean }): Promise<void> {
  const { env, stdout } = cli.host;
  if (env.REPRISE_URL)
    throw new UsageError("A backup reads the log itself, not a gateway. Unset REPRISE_URL.");
  if (file === "-" && stdout.isTTY) throw new UsageError("A backup is not for a terminal. Name a file.");
  const { dataDir } = cli.paths;
  const keys = flags.keys ? keysIn(dataDir) : {};
  const takenAt = new Date().toISOString();
  const inventory = new Inventory();
  const bytes = encodeBackup(
    { takenAt, version: packageVersion(), keys },
    entriesOf({ dataDir, env }, inventory),
  );
  if (file === "-") return pipeline(bytes, stdout, { end: false });
  await saveStream(bytes, cli.path(file));
  const { runs, tenants } = inventory;
  const names = Object.keys(keys);
  cli.print({ file: cli.path(file), takenAt, runs, tenants, keys: names }, () => [
    `Wrote ${file}: ${count(runs, "run")} of ${count(tenants, "tenant")}.`,
    names.length > 0
      ? `It also holds ${names.join(" and ")}, so keep it as you would a password.`
      : "It holds no keys. A restore needs the secret key too.",
  ]);
}

export function define(command: Command, cli: Cli): void {
  command
    .argument("<file>", "where to write, or - for standard output")
    .option("--no-keys", "leave out the keys that are in the data folder")
    .action((file: string, flags: { keys: boolean }) => backUp(cli, file, flags));
}
