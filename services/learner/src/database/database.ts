import { deletedTenantError, type Deletions, isDeletedState } from "@reprise/control";
import type { Logger } from "@reprise/platform/logging";
import { codeOf, messageWithCauses } from "@reprise/util/errors";
import { Kysely, sql } from "kysely";
import { IdleTimer } from "../jobs/idle-timer.ts";
import type { Engine } from "./engine.ts";
import { migrate } from "./migrations.ts";
import { PgliteEngine } from "./pglite-engine.ts";
import { postgresEngine } from "./postgres-engine.ts";
import { type Tables, TENANT_TABLES, type TenantTransaction } from "./schema.ts";

const UNDEFINED_TABLE = "42P01";
/** As a value of the setting `role`, it means the login itself. */
const NO_ROLE = "none";

interface Dependencies {
  /** PostgreSQL. Without it, PGlite in the data folder. */
  readonly url?: string | undefined;
  readonly dataDir: string;
  readonly logger: Logger;
  readonly deletions: Pick<Deletions, "deletionOf">;
}

interface OpenDatabase {
  readonly engine: Engine;
  readonly db: Kysely<Tables>;
  /** Gives the role for queries. */
  migrated?: Promise<string> | undefined;
}

type Use<Result> = (current: OpenDatabase, role: string) => Promise<Result>;

/** The cursor goes first, which waits for a projection that is under way. */
export async function deleteRows(db: TenantTransaction, tenant: string): Promise<void> {
  for (const table of TENANT_TABLES) await db.deleteFrom(table).where("tenant", "=", tenant).execute();
}

/** The learner's tables. They are opened on first use, and again after a fault. PGlite is closed while it is idle. */
export class Database {
  readonly #deps: Dependencies;
  readonly #idle = new IdleTimer(() => this.#closeIdle());
  #current: Promise<OpenDatabase> | undefined;
  #closingIdle: Promise<void> | undefined;
  #isClosed = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Whether other replicas may change the tables. */
  get isShared(): boolean {
    return Boolean(this.#deps.url);
  }

  /** Whether a query would have to wait for PGlite to start. */
  get isAsleep(): boolean {
    return !this.isShared && this.#current === undefined;
  }

  /**
   * The only way to a table: a transaction in which row-level security admits one tenant's rows. `work` must not
   * start another, as PGlite has one connection, and it may run twice.
   */
  async inTenant<Result>(tenant: string, work: (db: TenantTransaction) => Promise<Result>): Promise<Result> {
    // So that work which was under way leaves no rows.
    if (isDeletedState(await this.#deps.deletions.deletionOf(tenant))) throw deletedTenantError(tenant);
    return this.#transact(tenant, work);
  }

  /** Works for a deleted tenant too. */
  async removeTenant(tenant: string): Promise<void> {
    await this.#transact(tenant, (db) => deleteRows(db, tenant));
    await this.scrub();
  }

  /** Call it after deleting rows that must not be found in the files. */
  async scrub(): Promise<void> {
    if (this.isShared) return;
    await this.#use(async ({ engine, db }) => engine.scrub?.(db));
  }

  #transact<Result>(tenant: string, work: (db: TenantTransaction) => Promise<Result>): Promise<Result> {
    return this.#use((current, role) =>
      current.db.transaction().execute(async (db) => {
        await sql`select set_config('reprise.tenant', ${tenant}, true), set_config('role', ${role}, true)`.execute(
          db,
        );
        return work(db);
      }),
    );
  }

  #use<Result>(work: Use<Result>): Promise<Result> {
    return this.#idle.during(() => this.#openAndUse(work));
  }

  async #openAndUse<Result>(work: Use<Result>): Promise<Result> {
    for (let isFirstTry = true; ; isFirstTry = false) {
      if (this.#isClosed) throw new Error("The database is closed.");
      const opening = (this.#current ??= this.#open());
      const current = await opening;
      try {
        return await work(current, await (current.migrated ??= this.#migrate(current)));
      } catch (error) {
        const isTableGone = codeOf(error) === UNDEFINED_TABLE;
        if (isTableGone) current.migrated = undefined;
        if (current.engine.isBroken) this.#replace(opening, current, error);
        if (!isFirstTry || !(isTableGone || current.engine.isBroken)) throw error;
      }
    }
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    await Promise.all([this.#closingIdle, this.#closeEngine()]);
  }

  #closeIdle(): void {
    if (!this.isShared) this.#closingIdle = this.#closeEngine();
  }

  async #closeEngine(): Promise<void> {
    const opening = this.#current;
    this.#current = undefined;
    await (await opening?.catch(() => undefined))?.engine.close();
  }

  async #open(previous?: Engine): Promise<OpenDatabase> {
    const { url, dataDir, logger } = this.#deps;
    try {
      await Promise.all([previous?.close(), this.#closingIdle]);
      const engine = url ? await postgresEngine(url, logger) : new PgliteEngine(dataDir);
      return { engine, db: new Kysely<Tables>({ dialect: engine.dialect }) };
    } catch (error) {
      // The caller stores this promise first, so it is forgotten a step later.
      queueMicrotask(() => (this.#current = undefined));
      throw error;
    }
  }

  async #migrate(current: OpenDatabase): Promise<string> {
    try {
      const { name, isUsable } = await migrate(current.db);
      current.engine.markReady();
      if (isUsable) return name;
      this.#deps.logger.warn(
        `Queries run as the owner of the tables. Create the role ${name}, and grant it to the database's login.`,
      );
      return NO_ROLE;
    } catch (error) {
      current.migrated = undefined;
      throw error;
    }
  }

  #replace(opening: Promise<OpenDatabase>, { engine }: OpenDatabase, cause: unknown): void {
    if (this.#current !== opening || this.#isClosed) return;
    this.#deps.logger.warn(
      `The database is damaged and will be rebuilt from the log: ${messageWithCauses(cause)}`,
    );
    this.#current = this.#open(engine);
    this.#current.catch(() => {});
  }
}
