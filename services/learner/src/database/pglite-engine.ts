import { rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "@reprise/util/errors";
import { within } from "@reprise/util/waiting";
import { type Dialect, type Kysely, sql } from "kysely";
import { WorkerClient } from "../jobs/worker-client.ts";
import type { Engine } from "./engine.ts";
import { pgliteDialect, type PgliteReply, type PgliteRequest } from "./pglite-dialect.ts";
import { validMarkerOf } from "./pglite-folder.ts";
import { type Tables, TENANT_TABLES } from "./schema.ts";

const CLOSE_WAIT_MS = 1000;
/** PGlite can loop for ever on a fault of its WebAssembly, and has no statement time-out. */
const STATEMENT_MS_MAX = 600_000;
/** So however many runs are erased, scrubbing takes a tenth of the time at most. */
const REST_MS_PER_MS_SCRUBBED = 9;
/** Vectors are left out, since their index takes long to make again. */
const TABLES_WITH_TEXT = TENANT_TABLES.filter((table) => table !== "embeddings");
/** The classes of SQLSTATE for I/O errors and for corrupt data. */
const DAMAGE = /^(58|XX)/;

/**
 * PostgreSQL in a folder, for one process. It holds only what the log can give again, so a folder that is damaged, or
 * that a kill left half made, is thrown away.
 */
export class PgliteEngine implements Engine {
  readonly dialect: Dialect = pgliteDialect((request) => this.#ask(request));
  readonly #worker: WorkerClient<PgliteRequest, PgliteReply>;
  readonly #validMarker: string;
  #isReady = false;
  #isClosing = false;
  #scrubbing: Promise<void> | undefined;
  #restedAt = 0;
  #fault: unknown;

  constructor(dataDir: string) {
    this.#validMarker = validMarkerOf(dataDir);
    this.#worker = new WorkerClient("pglite.js", { args: [dataDir] });
  }

  get isBroken(): boolean {
    return this.#fault !== undefined;
  }

  markReady(): void {
    writeFileSync(this.#validMarker, "");
    this.#isReady = true;
  }

  /** All who ask before it begins share one. */
  scrub(db: Kysely<Tables>): Promise<void> {
    this.#scrubbing ??= this.#scrubOnceRested(db);
    return this.#scrubbing;
  }

  /** PostgreSQL overwrites no row, so the tables are copied to new files, and the old write-ahead files dropped. */
  async #scrubOnceRested(db: Kysely<Tables>): Promise<void> {
    await sleep(Math.max(this.#restedAt - performance.now(), 0), undefined, { ref: false });
    this.#scrubbing = undefined;
    const startedAt = performance.now();
    for (const table of TABLES_WITH_TEXT) await sql`vacuum full ${sql.table(table)}`.execute(db);
    await sql`select pg_switch_wal()`.execute(db);
    await sql`checkpoint`.execute(db);
    const now = performance.now();
    this.#restedAt = now + (now - startedAt) * REST_MS_PER_MS_SCRUBBED;
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    if (this.#isReady && !this.isBroken) {
      // A clean close only spares the next start its recovery, so it is not waited for long.
      const closed = this.#worker.ask({ kind: "close" }).catch(() => {});
      await Promise.race([closed, sleep(CLOSE_WAIT_MS, undefined, { ref: false })]);
    }
    await this.#worker.terminate();
  }

  async #ask(request: PgliteRequest): Promise<PgliteReply> {
    if (this.#isClosing) throw new Error("The database is closed.");
    if (this.isBroken) throw this.#fault;
    try {
      const reply = await within(this.#worker.ask(request), STATEMENT_MS_MAX);
      if (!reply) throw new Error("A statement did not end.");
      return reply;
    } catch (error) {
      const code = codeOf(error);
      if (!this.#isClosing && (code === undefined || DAMAGE.test(code))) {
        this.#fault = error;
        rmSync(this.#validMarker, { force: true });
      }
      throw error;
    }
  }
}
