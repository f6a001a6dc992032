import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Bus, fillLog, Messenger, NoReplyError } from "@reprise/bus";
import { DEFAULT_TENANT, executorQueries } from "@reprise/contracts";
import { writePrivateFile } from "../folder/private-files.ts";
import { type LogPlace, openLog, whileRestoring, wholeLog } from "../hosting/log.ts";
import { type BackupHeader, openBackup } from "./backup-file.ts";
import { Inventory } from "./inventory.ts";
import { reviveChats } from "./revive-chats.ts";
import { type RevivedRun, reviveRuns } from "./revive.ts";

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

async function withLog<Result>(place: LogPlace, use: (bus: Bus) => Promise<Result>): Promise<Result> {
  const bus = await openLog(place);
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

async function isEmpty(place: LogPlace): Promise<boolean> {
  const entries = wholeLog(place).read([]);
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

async function checkEmpty(place: LogPlace): Promise<void> {
  if (await isEmpty(place)) return;
  const where = place.env.REPRISE_NATS_URL ? "The log on JetStream" : `The log in ${place.dataDir}`;
  throw new Error(`${where} is not empty. Restore elsewhere, or discard all that it holds with --replace.`);
}

/** For the embedded log, the caller must hold the folder's lock. */
export async function restoreBackup(
  { file, keys, inventory }: CheckedBackup,
  place: LogPlace,
  { replace = false, resume = false }: RestoreOptions,
): Promise<RevivedRun[]> {
  if (place.env.REPRISE_NATS_URL) {
    await checkKeysAreSpare(place.dataDir, keys);
    await withLog(place, checkNoExecutor);
  }
  if (!replace) await checkEmpty(place);
  await wholeLog(place).empty();
  // The embedded database remembers how far it has read the log that was here.
  rmSync(join(place.dataDir, "postgres"), { recursive: true, force: true });
  for (const [name, text] of Object.entries(keys)) writePrivateFile(join(place.dataDir, name), text);
  return withLog(place, (bus) =>
    whileRestoring(bus, async () => {
      await fillLog(bus, (await openBackup(file)).entries);
      await reviveChats(bus, resume);
      return reviveRuns(bus, inventory.unfinished, resume);
    }),
  );
}
