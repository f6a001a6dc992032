// The doctor's checks of the runtime and the stores.
import { accessSync, constants } from "node:fs";
import type { Config } from "@reprise/config";
import { ensureDataFolder, type ProjectPaths } from "@reprise/data-folder";
import { messageOf } from "@reprise/util/errors";
import { failed, type Finding, ok, warning } from "./finding.ts";

const CHECK_TIMEOUT_MS = 20_000;
const PLATFORMS =
  "Use Node 24 or 26 on Linux (x64, arm64), macOS (arm64) or Windows (x64), or install Reprise again.";

/** Starts a sandbox process as an executor would. */
export async function checkSandbox(config: Config | undefined): Promise<Finding[]> {
  const { createSandbox, describeConfinement } = await import("@reprise/sandbox");
  const { createLogger } = await import("@reprise/platform/logging");
  const { settings } = await import("@reprise/config");
  const runtime = `Node ${process.versions.node} on ${process.platform}-${process.arch}`;
  const { sandbox: wanted, ...rest } = config ?? settings.parse({});
  // Whether it starts and how it is confined are told apart, so nothing is required of it here.
  const tried = { ...wanted, confinement: wanted.confinement === "off" ? "off" : "auto" } as const;
  const sandbox = createSandbox({ logger: createLogger("silent"), config: { ...rest, sandbox: tried } });
  try {
    const confinement = await sandbox.confinement();
    const detail = describeConfinement(confinement);
    const starts = ok("runtime", `${runtime}; the sandbox starts`);
    if (confinement.reaches.length === 0) return [starts, ok("confinement", detail)];
    const remedy =
      wanted.confinement === "off"
        ? "Remove sandbox.confinement from the configuration."
        : "To host other people's programs, use Linux on x64 or arm64, with seccomp.";
    return [starts, (wanted.confinement === "required" ? failed : warning)("confinement", detail, remedy)];
  } catch (error) {
    return [failed("runtime", `${runtime}. ${messageOf(error)}`, PLATFORMS)];
  } finally {
    await sandbox.close();
  }
}

export function checkDataFolder(paths: ProjectPaths): Finding {
  try {
    ensureDataFolder(paths);
    accessSync(paths.dataDir, constants.W_OK);
    return ok("data", paths.dataDir);
  } catch (error) {
    return failed("data", error, "Name a folder that you can write to with --data.");
  }
}

export async function checkDatabase(connectionString: string | undefined): Promise<Finding> {
  if (!connectionString) return ok("database", "embedded; it is opened when the learner starts");
  const { Client } = await import("pg");
  let client: InstanceType<typeof Client> | undefined;
  try {
    client = new Client({
      connectionString,
      connectionTimeoutMillis: CHECK_TIMEOUT_MS,
      query_timeout: CHECK_TIMEOUT_MS,
    });
    await client.on("error", () => {}).connect();
    const { rows } = await client.query<{ postgres: string; vector: string }>(
      "SELECT current_setting('server_version') AS postgres, default_version AS vector FROM pg_available_extensions WHERE name = 'vector'",
    );
    const [versions] = rows;
    if (versions) return ok("database", `PostgreSQL ${versions.postgres} with pgvector ${versions.vector}`);
    return failed(
      "database",
      "PostgreSQL does not have pgvector.",
      "Install the pgvector extension on that server.",
    );
  } catch (error) {
    return failed(
      "database",
      error,
      "Check REPRISE_DATABASE_URL. Programs run without the database, but nothing is learned.",
    );
  } finally {
    await client?.end().catch(() => {});
  }
}
