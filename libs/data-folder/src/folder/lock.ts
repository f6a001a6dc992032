import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

const SQLITE_BUSY = 5;

export interface Lock {
  release(): void;
}

/**
 * `owner` guards the embedded log and `owner.json`, and `learner` the embedded database. `database` is held by the
 * learner's worker that has it open, which may outlive a killed learner.
 */
type LockName = "owner" | "learner" | "database";

/** SQLite is used for its file lock, which is portable and which the system frees however the process ends. */
export function tryLock(dataDir: string, name: LockName): Lock | undefined {
  const database = new DatabaseSync(join(dataDir, `${name}.lock`));
  try {
    database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return undefined;
    throw error;
  }
  return { release: () => void (database.isOpen && database.close()) };
}

export function isLocked(dataDir: string, name: LockName): boolean {
  const lock = tryLock(dataDir, name);
  lock?.release();
  return lock === undefined;
}
