import { existsSync, rmSync } from "node:fs";
import type { DatabaseSync } from "node:sqlite";
import { type PayloadColumns, payloadOf } from "../embedded/compression.ts";
import { migrate } from "../embedded/schema.ts";
import type { Subject } from "../port/port.ts";
import { textOf } from "../port/text.ts";
import type { LogEntry, WholeLog } from "./entry.ts";

interface Row extends PayloadColumns {
  readonly topic: Subject["topic"];
  readonly tenant: string;
  readonly key: string;
}

function* entriesOf(database: DatabaseSync, handOffTopics: readonly string[]): Generator<LogEntry> {
  const rows = (sql: string, ...values: string[]) =>
    database.prepare(sql).iterate(...values) as Iterable<unknown> as Iterable<Row>;
  for (const { topic, tenant, key, ...stored } of rows("SELECT * FROM messages ORDER BY sequence")) {
    yield { kind: "message", subject: { topic, tenant, ...(key && { key }) }, payload: payloadOf(stored) };
  }
  for (const topic of handOffTopics) {
    for (const { tenant, payload } of rows("SELECT * FROM hand_offs WHERE topic = ? ORDER BY id", topic)) {
      yield { kind: "hand_off", tenant, topic, payload: textOf(payload) };
    }
  }
  for (const { tenant, key, payload } of rows("SELECT tenant, key, value AS payload FROM records")) {
    yield { kind: "record", tenant, key: JSON.parse(key) as string, payload: textOf(payload) };
  }
}

/** It is read in one transaction, so the copy is of one instant, and its owner's writes are not held up. */
export function wholeEmbeddedLog(file: string): WholeLog {
  return {
    async *read(handOffTopics) {
      if (!existsSync(file)) return;
      const sqlite = process.getBuiltinModule("node:sqlite");
      using database = new sqlite.DatabaseSync(file, { timeout: 5_000 });
      migrate(database);
      database.exec("BEGIN");
      yield* entriesOf(database, handOffTopics);
    },
    async empty() {
      for (const suffix of ["-wal", "-shm", ""]) rmSync(file + suffix, { force: true });
    },
  };
}
