import { createLogger } from "@reprise/platform/logging";
import { startPostgres, tempFolder } from "@reprise/testing";
import { sql } from "kysely";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../database/database.ts";
import { EXACT_SEARCH_ROWS_MAX, VectorStore } from "./vector-store.ts";
import { unit } from "./vectors.ts";

/** Points along an arc, so that the nearest ones are known. */
function arc(count, from) {
  const pointAt = (angle) =>
    unit(Float32Array.from({ length: 384 }, (_, axis) => [Math.cos(angle), Math.sin(angle)][axis] ?? 0));
  return new Map(Array.from({ length: count }, (_, i) => [`p${i}`, pointAt(from + i / 200)]));
}

test.each(["PGlite", "PostgreSQL"])(
  "on %s the index finds a tenant's nearest vectors among another's nearer ones",
  async (engine) => {
    const folder = tempFolder();
    const postgres = engine === "PostgreSQL" ? await startPostgres() : undefined;
    const database = new Database({
      deletions: { deletionOf: async () => undefined },
      url: postgres?.url,
      dataDir: folder.path,
      logger: createLogger("silent"),
    });
    onTestFinished(async () => {
      await database.close();
      await postgres?.stop();
      folder.remove();
    });
    const store = new VectorStore({ database, embedder: { model: "model" } });
    const ours = arc(20, 1);
    await store.save("crowd", "tool", arc(150, 0));
    await store.save("ours", "tool", ours);
    expect(await store.load("ours", "tool", ["p3", "absent"])).toEqual(new Map([["p3", ours.get("p3")]]));
    expect(
      await new VectorStore({ database, embedder: { model: "another" } }).load("ours", "tool", ["p3"]),
    ).toEqual(new Map());

    const query = { kind: "tool", vector: arc(1, 0).get("p0"), limit: 3 };
    const found = await store.nearest("ours", [
      { ...query, among: 20 },
      { ...query, among: EXACT_SEARCH_ROWS_MAX + 1 },
    ]);
    expect(found.map((digests) => digests.toSorted())).toEqual(Array(2).fill(["p0", "p1", "p2"]));
    const scans = await database
      .inTenant("ours", async (db) => {
        await sql`select pg_stat_force_next_flush()`.execute(db);
      })
      .then(() =>
        database.inTenant("ours", (db) =>
          sql`select idx_scan from pg_stat_user_indexes where indexrelname = 'nearest_tool_384'`.execute(db),
        ),
      );
    expect(scans.rows[0].idx_scan).toBe(1);

    await store.keepOnlyTools("ours", ["p9"]);
    expect(await store.nearest("ours", [{ ...query, among: 1 }])).toEqual([["p9"]]);

    // An erasure empties the tables while vectors are being made.
    const cursor = { tenant: "ours", sequence: 0, position: 0, generation: "after" };
    await database.inTenant("ours", (db) => db.insertInto("cursors").values(cursor).execute());
    await store.save("ours", "intent", arc(2, 0), "before");
    await store.save("ours", "intent", arc(1, 0), "after");
    expect([...(await store.load("ours", "intent", ["p0", "p1"])).keys()]).toEqual(["p0"]);
  },
);
