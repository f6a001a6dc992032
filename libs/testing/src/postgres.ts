import { execFile } from "node:child_process";
import { chownSync } from "node:fs";
import { join } from "node:path";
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

/** Gives the command line of one of PostgreSQL's programs on this data folder. */
function prepare(programs: string, data: string): (name: string) => string[] {
  if (process.getuid?.() !== 0) return (name) => [join(programs, name), "-D", data];
  const setpriv = findProgram("setpriv");
  if (!setpriv)
    throw new Error("PostgreSQL refuses root. Install setpriv (util-linux), or use another user.");
  chownSync(data, NOBODY, NOBODY);
  const asNobody = [setpriv, `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups"];
  return (name) => [...asNobody, join(programs, name), "-D", data];
}

/** A real PostgreSQL with pgvector on loopback. `url` is the superuser's, for an empty database. */
export async function startPostgres({ fsync = false }: { fsync?: boolean } = {}): Promise<TestServer> {
  const programs = obtainPostgres();
  const folder = tempFolder("postgres");
  try {
    const command = prepare(programs, folder.path);
    await run([...command("initdb"), ...INITDB_OPTIONS]);
    const port = await freePort();
    const settings = [
      "listen_addresses=127.0.0.1",
      `port=${port}`,
      "unix_socket_directories=",
      `fsync=${fsync}`,
    ];
    const server = new ServerProcess(
      [...command("postgres"), ...settings.flatMap((setting) => ["-c", setting])],
      "ready to accept connections",
    );
    await server.start();
    // Unlike SIGKILL, this frees its shared memory.
    const stop = (): Promise<void> => server.end("SIGQUIT").then(() => folder.remove());
    return {
      url: `postgres://postgres@127.0.0.1:${port}/postgres`,
      port,
      kill: () => server.end("SIGKILL"),
      restart: () => server.restart(),
      stop,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    folder.remove();
    throw error;
  }
}
