import type { TenantTransaction } from "./schema.ts";

/**
 * Whether the tables are still those from which something was worked out. If not, it may hold a run that has been
 * erased since. Otherwise an erasure waits for this transaction, and so removes what it writes.
 */
export async function holdGeneration(
  db: TenantTransaction,
  tenant: string,
  generation: string,
): Promise<boolean> {
  const cursor = await db
    .selectFrom("cursors")
    .select("generation")
    .where("tenant", "=", tenant)
    .forKeyShare()
    .executeTakeFirst();
  return cursor?.generation === generation;
}
