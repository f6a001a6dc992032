import { closeSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { RefusedError } from "@reprise/contracts";
import type { FaultLog } from "../port/faults.ts";
import { LogFullError } from "../port/space.ts";
import { migrate } from "./schema.ts";

/** How long a write that nobody waits for may wait for another write's commit. */
const LAZY_COMMIT_MS = 50;
const WAL_BYTES_KEPT = 16 * 1024 * 1024;
const IN_MEMORY = ":memory:";
/** SQLITE_FULL, and SQLITE_IOERR_SHMSIZE for an index of the write-ahead file that cannot grow. */
const NO_ROOM_CODES = new Set([13, 4874]);

interface Write {
  apply(): void;
  committed(): void;
  /** Without it, the write is tried again with the next commit. */
  failed?(error: unknown): void;
}

interface WriteOptions<Result> {
  /** Runs before any caller resumes, in the order of the writes. */
  onCommit?(result: Result): void;
  readonly mayDelayCommit?: boolean | undefined;
}

/** Either way the transaction is rolled back whole. */
export function isOutOfRoom(error: unknown): boolean {
  return NO_ROOM_CODES.has((error as { errcode?: number }).errcode ?? 0);
}

function openDatabase(file: string): DatabaseSync {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // Journals hold tool results. SQLite gives its side files the mode of this one.
  if (file !== IN_MEMORY) closeSync(openSync(file, "a", 0o600));
  // Loaded only now, so that a process on JetStream never loads it.
  const sqlite = process.getBuiltinModule("node:sqlite");
  const database = new sqlite.DatabaseSync(file, { timeout: 5_000, enableForeignKeyConstraints: true });
  try {
    // Only macOS heeds fullfsync. Its plain fsync leaves a commit in the drive's cache.
    database.exec(`
      PRAGMA fullfsync = ON;
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      PRAGMA secure_delete = ON;
      PRAGMA journal_size_limit = ${WAL_BYTES_KEPT};
    `);
    migrate(database);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Some builds of SQLite plan a statement again whenever a bare parameter changes, which costs four times the query. */
function withOpaqueParameters(sql: string): string {
  return sql.replaceAll(/\?\d*/g, "coalesce($&, NULL)");
}

/**
 * The SQLite file. All that is written in one turn of the event loop shares one transaction, and so one fsync.
 * A transaction opens and commits without yielding, so a read sees only what is durable.
 */
export class Store {
  readonly file: string;
  readonly #database: DatabaseSync;
  readonly #log: FaultLog;
  readonly #statements = new Map<string, StatementSync>();
  #writes: Write[] = [];
  #soon: NodeJS.Immediate | undefined;
  #later: NodeJS.Timeout | undefined;
  #failure: "full" | "other" | undefined;

  constructor(file: string, log: FaultLog) {
    this.file = file;
    this.#log = log;
    try {
      this.#database = openDatabase(file);
    } catch (cause) {
      throw new Error(`Cannot open the event log ${file}: ${(cause as Error).message}.`, { cause });
    }
  }

  get isOpen(): boolean {
    return this.#database.isOpen;
  }

  /** A full disk can still be read. */
  get isHealthy(): boolean {
    return this.isOpen && this.#failure !== "other";
  }

  /** Whether the last commit succeeded. */
  get isWritable(): boolean {
    return this.isOpen && !this.#failure;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#statement(sql).all(...values) as Row[];
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#statement(sql).get(...values) as Row | undefined;
  }

  /** The highest that the table has ever had. */
  lastIdOf(table: string): number {
    return this.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = ?", table)?.seq ?? 0;
  }

  /** Only inside `write` or `writeLater`. Gives the id of the row inserted. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#statement(sql).run(...values).lastInsertRowid);
  }

  /** Resolves once durable. */
  write<Result>(
    change: () => Result,
    { onCommit, mayDelayCommit }: WriteOptions<Result> = {},
  ): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#checkOpen();
      let result: Result;
      this.#writes.push({
        apply: () => void (result = change()),
        committed: () => {
          onCommit?.(result);
          resolve(result);
        },
        failed: reject,
      });
      if (mayDelayCommit) this.#commitLater();
      else this.#soon ??= setImmediate(() => this.#commit());
    });
  }

  /** For a change whose loss in a crash is harmless. It rides on the next commit, and no later write passes it. */
  writeLater(change: () => void, onCommit: () => void = () => {}): void {
    if (!this.isOpen) return;
    this.#writes.push({ apply: change, committed: onCommit });
    this.#commitLater();
  }

  close(): void {
    if (!this.isOpen) return;
    do this.#commit();
    while (this.#writes.length > 0 && !this.#failure);
    this.#database.close();
  }

  #commitLater(): void {
    this.#later ??= setTimeout(() => this.#commit(), LAZY_COMMIT_MS);
  }

  #commit(): void {
    clearImmediate(this.#soon);
    clearTimeout(this.#later);
    this.#soon = this.#later = undefined;
    const writes = this.#writes;
    this.#writes = [];
    try {
      this.run("BEGIN IMMEDIATE");
      for (const write of writes) write.apply();
      this.run("COMMIT");
    } catch (error) {
      return this.#fail(writes, error);
    }
    this.#failure = undefined;
    for (const write of writes) write.committed();
  }

  #fail(writes: Write[], error: unknown): void {
    const failure = isOutOfRoom(error) ? "full" : "other";
    if (failure === "other" || this.#failure !== "full")
      this.#log.warn({ err: error }, "The event log could not be written.");
    this.#failure = failure;
    this.#writes = writes.filter((write) => !write.failed);
    for (const write of writes) write.failed?.(failure === "full" ? new LogFullError() : error);
    if (this.#database.isTransaction) this.run("ROLLBACK");
    if (failure === "full") this.#reuseWriteAheadFile();
  }

  /** Once its pages are in the main file, the next commit writes over them instead of needing new room. */
  #reuseWriteAheadFile(): void {
    try {
      this.get("PRAGMA wal_checkpoint(PASSIVE)");
    } catch {
      // The main file has no room to grow either.
    }
  }

  #statement(sql: string): StatementSync {
    this.#checkOpen();
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(withOpaqueParameters(sql));
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #checkOpen(): void {
    if (!this.isOpen) throw new RefusedError("unavailable", "The event log is closed.");
  }
}
