import { execFile } from "node:child_process";
import { chmodSync, chownSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./free-port.ts";
import { findProgram, obtainPostgres } from "./programs.ts";
import { ServerProcess, type TestServer } from "./server-process.ts";
import { tempFolder } from "./temp-folder.ts";

const NOBODY = 65_534;
const INITDB_OPTIONS = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync"];

async function run([program = "", ...args]: readonly string[]): Promise<void> {
  await promisify(execFile)(program, args, { cwd: "/" });
}

/** Makes the data folder, and gives the command line of one of PostgreSQL's programs on it. */
async function prepare(programs: string, folder: string): Promise<(name: string) => string[]> {
  const data = join(folder, "data");
  mkdirSync(data, { mode: 0o700 });
  if (process.getuid?.() !== 0) return (name) => [join(programs, name), "-D", data];

  const setpriv = findProgram("setpriv");
  if (!setpriv)
    throw new Error("PostgreSQL refuses root. Install setpriv (util-linux), or use another user.");
  const asNobody = [setpriv, `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
  chmodSync(folder, 0o755);
  chownSync(data, NOBODY, NOBODY);
  let reachable = programs;
  try {
    await run([...asNobody, "test", "-x", join(programs, "postgres")]);
  } catch {
    // Root's cache is closed to other users, so the server runs from a copy: hard links where that is possible.
    const copy = join(folder, "installation");
    const paths = ["--archive", "--no-target-directory", dirname(programs), copy];
    await run(["cp", "--link", ...paths]).catch(() => run(["cp", ...paths]));
    reachable = join(copy, basename(programs));
  }
  return (name) => [...asNobody, join(reachable, name), "-D", data];
}

/** A real PostgreSQL with pgvector on loopback. `url` is the superuser's, for an empty database. */
export async function startPostgres(): Promise<TestServer> {
  const programs = obtainPostgres();
  const folder = tempFolder("postgres");
  try {
    const command = await prepare(programs, folder.path);
    await run([...command("initdb"), ...INITDB_OPTIONS]);
    const port = await freePort();
    const settings = ["listen_addresses=127.0.0.1", `port=${port}`, "unix_socket_directories=", "fsync=off"];
    const server = new ServerProcess(
      [...command("postgres"), ...settings.flatMap((setting) => ["-c", setting])],
      "ready to accept connections",
    );
    await server.start();
    return {
      url: `postgres://postgres@127.0.0.1:${port}/postgres`,
      port,
      kill: () => server.end("SIGKILL"),
      restart: () => server.restart(),
      async stop() {
        // Unlike SIGKILL, this frees its shared memory.
        await server.end("SIGQUIT");
        folder.remove();
      },
    };
  } catch (error) {
    folder.remove();
    throw error;
  }
}
