// Takes single traces out of the tables again, so that the others need not be learned anew.
import { parseJson } from "@reprise/util/json";
import { type SqlBool, sql, type Expression } from "kysely";
import { deleteRows } from "../database/database.ts";
import type { TenantTransaction } from "../database/schema.ts";
import type { Episode, EpisodeCall, Extraction, Share } from "../episodes/episode.ts";
import { graphOf, subtractFromGraph } from "../graph/graph-store.ts";
import { addToShapes, toolResultsOf } from "../shapes/shape-store.ts";
import { digest } from "../text/digest.ts";
import { topicOf } from "../text/topic.ts";

/** Each batch has a transaction of its own, so that no query waits long behind it. */
export const FORGOTTEN_AT_ONCE = 200;
/** A shape cannot give one result back, so it is made again from so many of the tool's latest runs. */
const RUNS_A_SHAPE = 50;

export type TraceSelection =
  | { readonly kind: "ids"; readonly ids: readonly string[] }
  | { readonly kind: "imports" }
  | { readonly kind: "expired"; readonly before: number };

function conditionOf(selection: TraceSelection): Expression<SqlBool> {
  switch (selection.kind) {
    case "ids":
      return sql`id = any(${selection.ids}::text[])`;
    case "imports":
      return sql`id like 'import:%'`;
    case "expired":
      return sql`coalesce(retained_from, at) < ${Math.ceil(selection.before)}`;
  }
}

async function replaceShape(db: TenantTransaction, tenant: string, definition: string): Promise<void> {
  await db
    .deleteFrom("result_shapes")
    .where((eb) => eb.and({ tenant, definition }))
    .execute();
  const rows = await db
    .selectFrom("traces")
    .select("calls")
    .where("tenant", "=", tenant)
    .where(sql<boolean>`strpos(share, ${JSON.stringify(definition)}) > 0`)
    .orderBy("position", "desc")
    .limit(RUNS_A_SHAPE)
    .execute();
  const seen = rows
    .toReversed()
    .flatMap(({ calls }) => toolResultsOf(parseJson(calls) as unknown as EpisodeCall[]));
  await addToShapes(
    db,
    tenant,
    seen.filter((each) => each.definition === definition),
  );
}

/** Removes a batch of the selected traces with their share in every table, and says how many there were. */
export async function forgetSome(
  db: TenantTransaction,
  tenant: string,
  selection: TraceSelection,
): Promise<number> {
  const ofTenant = db.selectFrom("traces").select("id").where("tenant", "=", tenant);
  const rows = await db
    .deleteFrom("traces")
    .where("tenant", "=", tenant)
    .where("id", "in", ofTenant.where(conditionOf(selection)).limit(FORGOTTEN_AT_ONCE))
    .returning(["episode", "calls", "share"])
    .execute();
  if (rows.length === 0) return 0;
  // Rows from before shares were kept. The next catch-up makes them again, with theirs.
  if (
    rows.some(({ share }) => share === null) ||
    (await ofTenant.where("share", "is", null).limit(1).executeTakeFirst())
  ) {
    await deleteRows(db, tenant);
    return rows.length;
  }

  const gone = rows.map(({ episode, calls, share }): Extraction & Share => ({
    ...(JSON.parse(share ?? "") as Share),
    episode: parseJson(episode) as unknown as Episode,
    calls: parseJson(calls) as unknown as EpisodeCall[],
  }));
  await subtractFromGraph(db, tenant, graphOf(gone));
  for (const definition of new Set(gone.flatMap(({ definitions }) => definitions)))
    await replaceShape(db, tenant, definition);
  // An intent that another trace has too is embedded again.
  await db
    .deleteFrom("embeddings")
    .where((eb) => eb.and({ tenant, kind: "intent" }))
    .where(
      "digest",
      "in",
      gone.flatMap(({ episode: { intent, lesson } }) =>
        [intent, topicOf(intent || lesson?.searchedFor || "")].map(digest),
      ),
    )
    .execute();
  await db
    .updateTable("foresight_models")
    .set({ position: sql`greatest(position - ${rows.length}, 0)` })
    .where("tenant", "=", tenant)
    .execute();
  return rows.length;
}

/** Closes the gaps among positions, and gives the last one. */
export async function renumber(db: TenantTransaction, tenant: string): Promise<number> {
  const { rows } = await sql<{ count: number }>`
    with ranked as (select id, row_number() over (order by position) as rank from traces where tenant = ${tenant}),
    moved as (
      update traces set position = rank from ranked
      where traces.tenant = ${tenant} and traces.id = ranked.id and position <> rank
    )
    select count(*)::integer as count from ranked`.execute(db);
  return rows[0]?.count ?? 0;
}
