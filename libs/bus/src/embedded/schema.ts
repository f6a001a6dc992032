import type { DatabaseSync } from "node:sqlite";

/** Step `n` takes a file from version `n` to `n + 1`. A released step never changes. */
const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE messages (
    sequence INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    tenant TEXT NOT NULL,
    key TEXT NOT NULL,
    payload BLOB NOT NULL
  ) STRICT;
  CREATE INDEX messages_by_subject ON messages (topic, tenant, key);

  CREATE TABLE hand_offs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    tenant TEXT NOT NULL,
    payload BLOB NOT NULL
  ) STRICT;

  -- Apart from hand_offs, so that counting an attempt does not write a large payload again.
  CREATE TABLE attempts (
    hand_off INTEGER PRIMARY KEY REFERENCES hand_offs ON DELETE CASCADE,
    count INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE recent_ids (
    tenant TEXT NOT NULL,
    id TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (tenant, id)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE due_times (
    tenant TEXT NOT NULL,
    run TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    due_at REAL NOT NULL,
    PRIMARY KEY (tenant, run, epoch)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX due_times_by_time ON due_times (due_at);

  CREATE TABLE records (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    tenant TEXT NOT NULL,
    key TEXT NOT NULL,
    value BLOB NOT NULL,
    UNIQUE (tenant, key)
  ) STRICT;
  `,
  "ALTER TABLE messages ADD COLUMN text_bytes INTEGER;",
  `
  CREATE TABLE large_payloads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER REFERENCES messages ON DELETE SET NULL,
    hand_off INTEGER UNIQUE REFERENCES hand_offs ON DELETE SET NULL
  ) STRICT;
  CREATE INDEX large_payloads_by_owner ON large_payloads (message, hand_off);

  CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    payload INTEGER NOT NULL REFERENCES large_payloads,
    bytes BLOB NOT NULL
  ) STRICT;
  CREATE INDEX chunks_by_payload ON chunks (payload);
  `,
];

export function migrate(database: DatabaseSync): void {
  const version = Number(database.prepare("PRAGMA user_version").get()?.["user_version"]);
  if (version > MIGRATIONS.length) {
    throw new Error(
      `it has format ${version}, and this Reprise reads up to ${MIGRATIONS.length}. Upgrade Reprise`,
    );
  }
  if (version === MIGRATIONS.length) return;
  const steps = MIGRATIONS.slice(version).join("");
  database.exec(`BEGIN IMMEDIATE; ${steps} PRAGMA user_version = ${MIGRATIONS.length}; COMMIT;`);
}
