import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { PostgresDialect } from "kysely";
import type { Engine } from "./engine.ts";

const CONNECTIONS_MAX = 8;
const CONNECT_TIMEOUT_MS = 5000;
/** By the system's default, a query would wait two hours for a server that has vanished. */
const PROBE_AFTER_MS = 10_000;

/** A PostgreSQL server. Its pool replaces lost connections, so the engine itself never breaks. */
export async function postgresEngine(url: string, logger: Logger): Promise<Engine> {
  const { Pool, TypeOverrides, types } = await import("pg");
  // Times and sequences are all safe integers, and PGlite gives them as numbers too.
  const parsers = new TypeOverrides();
  parsers.setTypeParser(types.builtins.INT8, Number);
  const pool = new Pool({
    connectionString: url,
    max: CONNECTIONS_MAX,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: PROBE_AFTER_MS,
    application_name: "reprise-learner",
    types: parsers,
  });
  // An error event that nobody hears would end the process. A query in flight reports its own.
  pool.on("error", (error) => logger.warn(`Lost a connection to PostgreSQL: ${messageWithCauses(error)}`));
  pool.on("connect", (client) => client.on("error", () => {}));
  return {
    dialect: new PostgresDialect({ pool }),
    isBroken: false,
    markReady: () => {},
    close: () => pool.end(),
  };
}
