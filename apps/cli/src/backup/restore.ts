import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Bus, fillLog, Messenger, NoReplyError } from "@reprise/bus";
import { DEFAULT_TENANT, executorQueries } from "@reprise/contracts";
import { writePrivateFile } from "@reprise/data-folder";
import { type LogLocation, openLog, whileRestoring, wholeLog } from "@reprise/server";
import { type BackupHeader, openBackup } from "./backup-file.ts";
import { Inventory } from "./inventory.ts";
import { recoverChats } from "./recover-chats.ts";
import { type RecoveredRun, recoverRuns } from "./recover-runs.ts";

const EXECUTOR_REPLY_MS = 2000;

export interface RestoreOptions {
  readonly replace?: boolean;
  readonly resume?: boolean;
}

export interface CheckedBackup extends BackupHeader {
  readonly file: string;
  readonly inventory: Inventory;
}

/** Reads all of it, so that damage is found before anything is changed. */
export async function checkBackup(file: string): Promise<CheckedBackup> {
  const { entries, ...header } = await openBackup(file);
  const inventory = new Inventory();
  for await (const entry of entries) inventory.add(entry);
  return { ...header, file, inventory };
}

async function withLog<Result>(location: LogLocation, use: (bus: Bus) => Promise<Result>): Promise<Result> {
  const bus = await openLog(location);
  return use(bus).finally(() => bus.close());
}

async function checkNoExecutor(bus: Bus): Promise<void> {
  try {
    await new Messenger(bus).ask(
      executorQueries.ready,
      { tenant: DEFAULT_TENANT },
      { timeoutMs: EXECUTOR_REPLY_MS },
    );
  } catch (error) {
    if (error instanceof NoReplyError && error.reason === "no_responder") return;
  }
  throw new Error("An executor is using this log. Stop every Reprise service first.");
}

async function isEmpty(location: LogLocation): Promise<boolean> {
  const entries = wholeLog(location).read([]);
  const { done = false } = await entries.next();
  await entries.return(undefined);
  return done;
}

/** A restore into JetStream leaves the folder's embedded log as it is, and that log is no use without its keys. */
async function checkKeysAreSpare(dataDir: string, keys: BackupHeader["keys"]): Promise<void> {
  const isOverwritten = Object.entries(keys).some(([name, text]) => {
    const file = join(dataDir, name);
    return existsSync(file) && readFileSync(file, "utf8") !== text;
  });
  if (!isOverwritten || (await isEmpty({ dataDir, env: {} }))) return;
  throw new Error(
    `${dataDir} has a log of its own, whose keys the backup's would replace. Name another folder with --data.`,
  );
}

async function checkEmpty(location: LogLocation): Promise<void> {
  if (await isEmpty(location)) return;
  const where = location.env.REPRISE_NATS_URL ? "The log on JetStream" : `The log in ${location.dataDir}`;
  throw new Error(`${where} is not empty. Restore elsewhere, or discard all that it holds with --replace.`);
}

/** For the embedded log, the caller must hold the folder's lock. */
export async function restoreBackup(
  { file, keys, inventory }: CheckedBackup,
  location: LogLocation,
  { replace = false, resume = false }: RestoreOptions,
): Promise<RecoveredRun[]> {
  if (location.env.REPRISE_NATS_URL) {
    await checkKeysAreSpare(location.dataDir, keys);
    await withLog(location, checkNoExecutor);
  }
  if (!replace) await checkEmpty(location);
  await wholeLog(location).empty();
  // The embedded database remembers how far it has read the log that was here.
  rmSync(join(location.dataDir, "postgres"), { recursive: true, force: true });
  for (const [name, text] of Object.entries(keys)) writePrivateFile(join(location.dataDir, name), text);
  return withLog(location, (bus) =>
    whileRestoring(bus, async () => {
      await fillLog(bus, (await openBackup(file)).entries);
      await recoverChats(bus, resume);
      return recoverRuns(bus, inventory.unfinished, resume);
    }),
  );
}
