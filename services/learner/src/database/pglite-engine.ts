import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "@reprise/util/errors";
import type { Dialect } from "kysely";
import { WorkerClient } from "../jobs/worker-client.ts";
import type { Engine } from "./engine.ts";
import { pgliteDialect, type PgliteReply, type PgliteRequest } from "./pglite-dialect.ts";

/** Left to itself, V8 lets a busy worker's short-lived garbage take ever more room. */
const HEAP = { maxYoungGenerationSizeMb: 8 };
const CLOSE_WAIT_MS = 1000;
const SQLSTATE = /^[0-9A-Z]{5}$/;
/** The classes of SQLSTATE for I/O errors and for corrupt data. */
const DAMAGE = /^(58|XX)/;

/**
 * PostgreSQL in a folder, for one process. It holds only what the log can give again, so a folder that is damaged, or
 * that a kill left half made, is thrown away.
 */
export class PgliteEngine implements Engine {
  readonly dialect: Dialect = pgliteDialect((request) => this.#ask(request));
  readonly #worker: WorkerClient<PgliteRequest, PgliteReply>;
  readonly #folder: string;
  readonly #validMarker: string;
  #isReady = false;
  #isClosing = false;
  #isScrubbed = false;
  isBroken = false;

  constructor(folder: string) {
    this.#folder = folder;
    this.#validMarker = join(folder, "sound");
    if (!existsSync(this.#validMarker)) rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#worker = new WorkerClient("pglite.js", join(folder, "data"), HEAP);
  }

  markReady(): void {
    if (!this.#isScrubbed) writeFileSync(this.#validMarker, "");
    this.#isReady = true;
  }

  /** PostgreSQL cannot be made to overwrite a row, so the folder is thrown away when this process has done with it. */
  scrub(): void {
    this.#isScrubbed = true;
    rmSync(this.#validMarker, { force: true });
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    if (this.#isReady && !this.isBroken && !this.#isScrubbed) {
      // A clean close only spares the next start its recovery, so it is not waited for long.
      const closed = this.#worker.ask({ kind: "close" }).catch(() => {});
      await Promise.race([closed, sleep(CLOSE_WAIT_MS, undefined, { ref: false })]);
    }
    await this.#worker.terminate();
    if (this.#isScrubbed) rmSync(this.#folder, { recursive: true, force: true });
  }

  async #ask(request: PgliteRequest): Promise<PgliteReply> {
    if (this.#isClosing) throw new Error("The database is closed.");
    try {
      return await this.#worker.ask(request);
    } catch (error) {
      const code = codeOf(error) ?? "";
      if (!this.#isClosing && (!SQLSTATE.test(code) || DAMAGE.test(code))) {
        this.isBroken = true;
        rmSync(this.#validMarker, { force: true });
      }
      throw error;
    }
  }
}
