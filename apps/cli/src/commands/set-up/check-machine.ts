// The doctor's checks of the runtime and the stores.
import { execFile } from "node:child_process";
import { accessSync, constants, globSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ensureDataFolder, type ProjectPaths } from "@reprise/data-folder";
import { builtFile } from "@reprise/util/package-files";
import { failed, type Finding, ok, warning } from "./finding.ts";

const MB = 1024 * 1024;
const FREE_BYTES_MIN = 500 * MB;
const CHECK_TIMEOUT_MS = 20_000;
const TRY_ISOLATE = "new (require(process.argv[1]).ivm.Isolate)().createContextSync().evalSync('1')";

/** In a process of its own, as programs are run, since a wrong build can crash. */
export async function checkRuntime(): Promise<Finding> {
  const { platform, arch, versions, execPath } = process;
  const runtime = `Node ${versions.node} on ${platform}-${arch}`;
  const folder = builtFile(`isolated-vm/prebuilds/${platform}-${arch}`);
  for (const build of globSync(`*.abi${versions.modules}.*`, { cwd: folder })) {
    const args = ["--no-node-snapshot", "-e", TRY_ISOLATE, join(folder, build)];
    const isWorking = await promisify(execFile)(execPath, args, { timeout: CHECK_TIMEOUT_MS }).then(
      () => true,
      () => false,
    );
    if (isWorking) return ok("runtime", `${runtime}; the sandbox starts`);
  }
  const remedy =
    "Use Node 24 or 26 on Linux (x64, arm64), macOS (arm64) or Windows (x64), or install Reprise again.";
  return failed("runtime", `The sandbox does not start under ${runtime}.`, remedy);
}

export function checkDataFolder(paths: ProjectPaths): Finding {
  try {
    ensureDataFolder(paths);
    accessSync(paths.dataDir, constants.W_OK);
    const { bavail, bsize } = statfsSync(paths.dataDir);
    if (bavail * bsize >= FREE_BYTES_MIN) return ok("data", paths.dataDir);
    return warning(
      "data",
      `${paths.dataDir} has ${Math.floor((bavail * bsize) / MB)} MB free`,
      "Free some space: runs stop when the disk is full.",
    );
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
