// What the stores hold, read behind Reprise's back.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { codeOf } from "@reprise/util/errors";
import { DatabaseSync } from "node:sqlite";
import { connect } from "nats";
import pg from "pg";
import { type PayloadColumns, payloadOf } from "../../../libs/bus/src/embedded/compression.ts";

/** Each thing that is stored as text, with where it is. */
type StoredData = (readonly [place: string, text: string])[];

/** The bytes of the files, so that what SQLite has only marked as free counts too, and the text of compressed rows. */
export function inLogFiles(dataDir: string): StoredData {
  const files = ["log.sqlite", "log.sqlite-wal"].filter((name) => existsSync(join(dataDir, name)));
  const bytes: StoredData = files.map((name) => [name, readFileSync(join(dataDir, name), "latin1")]);
  using log = new DatabaseSync(join(dataDir, "log.sqlite"), { readOnly: true, timeout: 5000 });
  const rows = log
    .prepare("SELECT payload, text_bytes FROM messages WHERE length(payload) > 0")
    .all() as unknown as PayloadColumns[];
  return [...bytes, ...rows.map((row) => ["log.sqlite", payloadOf(row)] as const)];
}

/** Every file, PGlite's too. One that goes while it is read counts as empty. */
export function inFolder(dataDir: string): StoredData {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.map(({ parentPath, name }) => {
    const path = join(parentPath, name);
    try {
      return [relative(dataDir, path), readFileSync(path, "latin1")];
    } catch (error) {
      if (codeOf(error) === "ENOENT") return [name, ""];
      throw error;
    }
  });
}

/** Every message and consumer of every stream. */
export async function inJetStream(url: string): Promise<StoredData> {
  const connection = await connect({ servers: url });
  const manager = await connection.jetstreamManager();
  const stored: StoredData = [];
  for await (const { config, state } of manager.streams.list()) {
    for (let seq = state.first_seq; state.messages > 0 && seq <= state.last_seq; seq++) {
      const message = await manager.streams.getMessage(config.name, { seq }).catch(() => undefined);
      if (message) stored.push([message.subject, `${message.subject} ${message.string()}`]);
    }
    for await (const { name } of manager.consumers.list(config.name)) stored.push([config.name, name]);
  }
  await connection.close();
  return stored;
}

/** Every row of every table. The URL must be a superuser's. */
export async function inPostgres(url: string): Promise<StoredData> {
  const client = new pg.Client(url);
  await client.connect();
  const tables = await client.query<{ name: string }>(
    "select tablename as name from pg_tables where schemaname = 'public'",
  );
  const stored: StoredData = [];
  for (const { name } of tables.rows) {
    const { rows } = await client.query<{ text: string }>(`select each::text as text from "${name}" as each`);
    stored.push(...rows.map(({ text }) => [name, text] as const));
  }
  await client.end();
  return stored;
}
