import { parseJson } from "@reprise/util/json";
import type { Database } from "../database/database.ts";
import type { DetailedEpisode, Episode, EpisodeCall } from "../episodes/episode.ts";

const EPISODES_A_PAGE = 1000;
const DETAILED_EPISODES_A_PAGE = 100;

const stored = <Value>(text: string): Value => parseJson(text) as Value;

/** The column has the position, which changes when an earlier trace is forgotten. */
function episodeOf({ episode, position }: { episode: string; position: number }): Episode {
  return { ...stored<Episode>(episode), position };
}

function detailedEpisodeOf(row: { episode: string; position: number; calls: string }): DetailedEpisode {
  return { ...episodeOf(row), calls: stored<EpisodeCall[]>(row.calls) };
}

/** Reads counted traces back, oldest first, a page at a time so that no query waits long behind it. */
export class EpisodeStore {
  readonly #database: Database;

  constructor({ database }: { database: Database }) {
    this.#database = database;
  }

  async *summaries(tenant: string, range: { after: number }): AsyncIterable<Episode> {
    for await (const row of this.#rows(tenant, range.after, ["episode"], EPISODES_A_PAGE)) {
      yield episodeOf(row);
    }
  }

  async *read(tenant: string, range: { after: number }): AsyncIterable<DetailedEpisode> {
    for await (const row of this.#rows(tenant, range.after, ["episode", "calls"], DETAILED_EPISODES_A_PAGE)) {
      yield detailedEpisodeOf(row);
    }
  }

  /** In the order of `ids`, without those that are forgotten. */
  async byIds(tenant: string, ids: readonly string[]): Promise<DetailedEpisode[]> {
    if (ids.length === 0) return [];
    const rows = await this.#database.inTenant(tenant, (db) =>
      db
        .selectFrom("traces")
        .select(["id", "position", "episode", "calls"])
        .where("tenant", "=", tenant)
        .where("id", "in", ids)
        .execute(),
    );
    return rows.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id)).map(detailedEpisodeOf);
  }

  async *#rows<Column extends "episode" | "calls">(
    tenant: string,
    after: number,
    columns: Column[],
    limit: number,
  ): AsyncIterable<Record<Column, string> & { position: number }> {
    // Positions have no gaps, so a page is a range of them.
    for (let start = after; ; start += limit) {
      const rows = await this.#database.inTenant(tenant, (db) =>
        db
          .selectFrom("traces")
          .select<"episode" | "calls">(columns)
          .select("position")
          .where("tenant", "=", tenant)
          .where("position", ">", start)
          .where("position", "<=", start + limit)
          .orderBy("position")
          .execute(),
      );
      yield* rows;
      if (rows.length < limit) return;
    }
  }
}
