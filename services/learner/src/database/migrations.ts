import { type CreateTableBuilder, type Kysely, sql } from "kysely";
import { type Migration, Migrator } from "kysely/migration";
import { type Tables, TENANT_TABLES } from "./schema.ts";
import { provideTenantRole, type TenantRole } from "./tenant-role.ts";

/** An HNSW index has one dimension, so each common one gets a partial index. Others are searched exactly. */
export const INDEXED_DIMENSIONS: readonly number[] = [384, 512, 768, 1024, 1536];

const MIGRATION_TABLE = "reprise_migrations";
const MIGRATION_LOCK_TABLE = "reprise_migrations_lock";
/** The key of the advisory lock under which replicas take turns to migrate: "repr" in ASCII. */
const MIGRATION_LOCK = 0x72657072;

type Columns = Record<string, "text" | "integer" | "bigint" | "boolean" | "vector">;

/** Backs up the tenant filters in code. It binds the table's owner too, though never a superuser. */
async function isolateTenants(db: Kysely<unknown>, table: string): Promise<void> {
  const name = sql.table(table);
  await sql`alter table ${name} enable row level security, force row level security`.execute(db);
  await sql`create policy own_tenant on ${name} using (tenant = current_setting('reprise.tenant', true))`.execute(
    db,
  );
}

async function createTenantTable(
  db: Kysely<unknown>,
  table: string,
  key: Columns,
  rest: Columns,
): Promise<void> {
  let builder: CreateTableBuilder<string, string> = db.schema.createTable(table);
  for (const [name, type] of Object.entries({ tenant: "text", ...key, ...rest })) {
    builder = builder.addColumn(name, sql.raw(type), (column) => column.notNull());
  }
  await builder.addPrimaryKeyConstraint(`${table}_key`, ["tenant", ...Object.keys(key)]).execute();
  await isolateTenants(db, table);
}

async function createTables(db: Kysely<unknown>): Promise<void> {
  await sql`create extension if not exists vector`.execute(db);
  await createTenantTable(db, "cursors", {}, { sequence: "bigint", position: "integer", generation: "text" });
  await createTenantTable(
    db,
    "traces",
    { id: "text" },
    { position: "integer", at: "bigint", intent: "text", success: "boolean", episode: "text", calls: "text" },
  );
  await db.schema.createIndex("traces_in_order").on("traces").columns(["tenant", "position"]).execute();
  await createTenantTable(db, "programs", { fingerprint: "text" }, { code: "text", reach: "text" });
  await createTenantTable(
    db,
    "graph_nodes",
    { id: "text" },
    { kind: "text", uses: "integer", failures: "integer", rejections: "integer", skips: "integer" },
  );
  await createTenantTable(
    db,
    "graph_edges",
    { from_node: "text", to_node: "text", kind: "text", source: "text" },
    { count: "integer", last_seen_at: "bigint" },
  );
  await createTenantTable(
    db,
    "embeddings",
    { model: "text", kind: "text", digest: "text" },
    { dimensions: "integer", embedding: "vector" },
  );
  for (const dimensions of INDEXED_DIMENSIONS) {
    for (const kind of ["tool", "intent"]) {
      await sql`
        create index ${sql.id(`nearest_${kind}_${dimensions}`)} on embeddings
        using hnsw ((embedding::vector(${sql.lit(dimensions)})) vector_ip_ops)
        where dimensions = ${sql.lit(dimensions)} and kind = ${sql.lit(kind)}`.execute(db);
    }
  }
}

function createModelTable(db: Kysely<unknown>): Promise<void> {
  const provenance = {
    format: "integer",
    embedder: "text",
    position: "integer",
    trained_at: "bigint",
  } as const;
  const models = { judgement: "text", reranker: "text", verdict: "text" } as const;
  return createTenantTable(db, "foresight_models", { version: "integer" }, { ...provenance, ...models });
}

function createShapeTable(db: Kysely<unknown>): Promise<void> {
  return createTenantTable(db, "result_shapes", { definition: "text" }, { shape: "text" });
}

function addShares(db: Kysely<unknown>): Promise<void> {
  return db.schema
    .alterTable("traces")
    .addColumn("share", "text")
    .addColumn("retained_from", "bigint")
    .execute();
}

const migrations: Record<string, Migration> = {
  "001-memory": { up: createTables },
  "002-foresight": { up: createModelTable },
  "003-shapes": { up: createShapeTable },
  "004-shares": { up: addShares },
};

/** With a table gone the cursors are wrong too, so everything is dropped, to be projected again. */
async function dropIfIncomplete(db: Kysely<Tables>): Promise<void> {
  const { rows } = await sql<{ name: string }>`
    select tablename as name from pg_tables where schemaname = current_schema()`.execute(db);
  const present = new Set(rows.map(({ name }) => name));
  if (!present.has(MIGRATION_TABLE) || TENANT_TABLES.every((table) => present.has(table))) return;
  const applied = await sql`select name from ${sql.table(MIGRATION_TABLE)}`.execute(db);
  if (applied.rows.length !== Object.keys(migrations).length) return;
  for (const table of [...TENANT_TABLES, MIGRATION_TABLE])
    await db.schema.dropTable(table).ifExists().execute();
}

/** One transaction under one lock, so that replicas can start together and a kill leaves nothing half done. */
export function migrate(database: Kysely<Tables>): Promise<TenantRole> {
  return database.transaction().execute(async (db) => {
    await sql`select pg_advisory_xact_lock(${sql.lit(MIGRATION_LOCK)})`.execute(db);
    await dropIfIncomplete(db);
    const { error } = await new Migrator({
      db,
      provider: { getMigrations: async () => migrations },
      migrationTableName: MIGRATION_TABLE,
      migrationLockTableName: MIGRATION_LOCK_TABLE,
    }).migrateToLatest();
    if (error) throw error;
    return provideTenantRole(db);
  });
}
