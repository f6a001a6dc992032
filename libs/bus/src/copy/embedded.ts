import { existsSync, rmSync } from "node:fs";
import type { DatabaseSync, SQLInputValue } from "node:sqlite";
import { type PayloadColumns, payloadOf } from "../embedded/compression.ts";
import { readAtOnce } from "../embedded/large-payloads.ts";
import { migrate } from "../embedded/schema.ts";
import type { Subject } from "../port/port.ts";
import { textOf } from "../port/text.ts";
import type { LogEntry, WholeLog } from "./entry.ts";

interface Row extends PayloadColumns {
  /** A message's sequence, or a hand-off's id. */
  readonly id: number;
  readonly topic: Subject["topic"];
  readonly tenant: string;
  readonly key: string;
}

function* entriesOf(database: DatabaseSync, handOffTopics: readonly string[]): Generator<LogEntry> {
  const rows = (sql: string, ...values: string[]) =>
    database.prepare(sql).iterate(...values) as Iterable<unknown> as Iterable<Row>;
  const reader = {
    get: <Found>(sql: string, ...values: SQLInputValue[]) =>
      database.prepare(sql).get(...values) as Found | undefined,
  };
  for (const { id, topic, tenant, key, ...stored } of rows(
    "SELECT sequence AS id, * FROM messages ORDER BY sequence",
  )) {
    const payload = stored.payload.length > 0 ? payloadOf(stored) : readAtOnce(reader, "message", id);
    yield { kind: "message", subject: { topic, tenant, ...(key && { key }) }, payload };
  }
  for (const topic of handOffTopics) {
    for (const { id, tenant, payload } of rows(
      "SELECT * FROM hand_offs WHERE topic = ? ORDER BY id",
      topic,
    )) {
      yield {
        kind: "hand_off",
        tenant,
        topic,
        payload: textOf(payload) || readAtOnce(reader, "hand_off", id),
      };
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
