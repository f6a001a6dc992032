// Row-level security never binds a superuser, and an owner can switch it off. So queries run as a role that is neither.
import { codeOf } from "@reprise/util/errors";
import { type Kysely, sql } from "kysely";
import { type Tables, TENANT_TABLES } from "./schema.ts";

const INSUFFICIENT_PRIVILEGE = "42501";

export interface TenantRole {
  /** The login's name with `_tenant`, since roles are shared by all the databases of a server. */
  readonly name: string;
  /** False if the login may neither make it nor take it on. */
  readonly isUsable: boolean;
}

interface Found {
  readonly name: string;
  readonly schema: string;
  readonly exists: boolean;
}

async function equip(db: Kysely<Tables>, { name, schema, exists }: Found): Promise<void> {
  const role = sql.id(name);
  if (!exists) {
    await sql`create role ${role} nologin`.execute(db);
    await sql`grant ${role} to current_user`.execute(db);
  }
  const tables = sql.join(TENANT_TABLES.map((table) => sql.table(table)));
  await sql`grant usage on schema ${sql.id(schema)} to ${role}`.execute(db);
  await sql`grant select, insert, update, delete on ${tables} to ${role}`.execute(db);
  // Fails here, and not at every query, if the login is not a member.
  await sql`set local role ${role}`.execute(db);
}

/** Call it last in the migrating transaction, which it leaves running as the role. */
export async function provideTenantRole(db: Kysely<Tables>): Promise<TenantRole> {
  const { rows } = await sql<Found>`
    select name, current_schema() as schema, exists (select from pg_roles where rolname = name) as exists
    from (select left(current_user, 56) || '_tenant' as name) as wanted`.execute(db);
  const found = rows[0]!;
  await sql`savepoint tenant_role`.execute(db);
  try {
    await equip(db, found);
    return { name: found.name, isUsable: true };
  } catch (error) {
    if (codeOf(error) !== INSUFFICIENT_PRIVILEGE) throw error;
    await sql`rollback to savepoint tenant_role`.execute(db);
    return { name: found.name, isUsable: false };
  }
}
