import { join } from "node:path";
import type { Logger } from "@reprise/logging";
import { Kysely, sql } from "kysely";
import { codeOf, messageOf } from "../errors.ts";
import type { Engine } from "./engine.ts";
import { migrate } from "./migrations.ts";
import { PgliteEngine } from "./pglite-engine.ts";
import { postgresEngine } from "./postgres-engine.ts";
import type { Tables, TenantTransaction } from "./schema.ts";

const UNDEFINED_TABLE = "42P01";

export interface DatabaseOptions {
  /** PostgreSQL. Without it, PGlite in the data folder. */
  readonly url?: string | undefined;
  readonly dataDir: string;
  readonly logger: Logger;
}

interface Session {
  readonly engine: Engine;
  readonly db: Kysely<Tables>;
  migrated?: Promise<void> | undefined;
}

/** The learner's tables. They are opened on first use, and again after a fault. */
export class Database {
  readonly #options: DatabaseOptions;
  #session: Promise<Session> | undefined;
  #isClosed = false;

  constructor(options: DatabaseOptions) {
    this.#options = options;
  }

  /**
   * The only way to a table: a transaction in which row-level security admits one tenant's rows. `work` must not
   * start another, as PGlite has one connection, and it may run twice.
   */
  async inTenant<Result>(tenant: string, work: (db: TenantTransaction) => Promise<Result>): Promise<Result> {
    for (let isFirstTry = true; ; isFirstTry = false) {
      if (this.#isClosed) throw new Error("The database is closed.");
      const opening = (this.#session ??= this.#open());
      const session = await opening;
      try {
        await (session.migrated ??= this.#migrate(session));
        return await session.db.transaction().execute(async (db) => {
          await sql`select set_config('reprise.tenant', ${tenant}, true)`.execute(db);
          return work(db);
        });
      } catch (error) {
        const isTableGone = codeOf(error) === UNDEFINED_TABLE;
        if (isTableGone) session.migrated = undefined;
        if (session.engine.isBroken) this.#replace(opening, session, error);
        if (!isFirstTry || !(isTableGone || session.engine.isBroken)) throw error;
      }
    }
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    const session = await this.#session?.catch(() => undefined);
    await session?.engine.close();
  }

  async #open(previous?: Engine): Promise<Session> {
    const { url, dataDir, logger } = this.#options;
    try {
      await previous?.close();
      const engine = url ? await postgresEngine(url, logger) : new PgliteEngine(join(dataDir, "postgres"));
      return { engine, db: new Kysely<Tables>({ dialect: engine.dialect }) };
    } catch (error) {
      // The caller stores this promise first, so it is forgotten a step later.
      queueMicrotask(() => (this.#session = undefined));
      throw error;
    }
  }

  async #migrate(session: Session): Promise<void> {
    try {
      await migrate(session.db);
      session.engine.markReady();
    } catch (error) {
      session.migrated = undefined;
      throw error;
    }
  }

  #replace(opening: Promise<Session>, { engine }: Session, cause: unknown): void {
    if (this.#session !== opening || this.#isClosed) return;
    this.#options.logger.warn(
      `The database is damaged and will be rebuilt from the log: ${messageOf(cause)}`,
    );
    this.#session = this.#open(engine);
    this.#session.catch(() => {});
  }
}
