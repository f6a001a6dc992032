import type { Dialect, Kysely } from "kysely";
import type { Tables } from "./schema.ts";

/** One attempt to use a database. After a fault it is closed, and a new one takes its place. */
export interface Engine {
  readonly dialect: Dialect;
  /** Whether the fault means that this engine cannot go on, and that a new one may do better. */
  readonly isBroken: boolean;
  /** Called once the migrations have run. */
  markReady(): void;
  /** Sees to it that deleted rows leave the files too, if the files are its own. */
  scrub?(db: Kysely<Tables>): Promise<void>;
  close(): Promise<void>;
}
