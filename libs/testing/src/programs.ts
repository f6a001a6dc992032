// Finds, or else fetches, the real servers that tests run against.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

type Environment = NodeJS.ProcessEnv;

const SHARED_CACHE = "/var/cache/reprise";
const NATS_REMEDY =
  "Install nats-server 2.9 or later and put it on PATH: `apt-get install nats-server`, " +
  "`brew install nats-server`, or a release from https://github.com/nats-io/nats-server.";
const POSTGRES_REMEDY =
  "Either install micromamba (https://mamba.readthedocs.io), and the tests will fetch both from conda-forge, " +
  "or install PostgreSQL with pgvector and put its pg_config on PATH.";

export function findProgram(name: string, env: Environment = process.env): string | undefined {
  const folders = (env["PATH"] ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
}

function cacheFolder(env: Environment): string {
  const folder = join(env["XDG_CACHE_HOME"] || join(homedir(), ".cache"), "reprise");
  mkdirSync(folder, { recursive: true });
  return folder;
}

function run(program: string, args: string[], env: Environment, cwd?: string): string {
  return execFileSync(program, args, {
    env,
    cwd,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: 2 ** 26,
  }).trim();
}

/** With package lists of its own, apt needs no root and changes nothing on the machine. */
function unpackDebianPackage(name: string, target: string, env: Environment): void {
  const work = mkdtempSync(`${target}-`);
  try {
    mkdirSync(join(work, "lists/partial"), { recursive: true });
    const own = ["-o", `Dir::State::Lists=${work}/lists`, "-o", `Dir::Cache=${work}`];
    run("apt-get", [...own, "update"], env, work);
    run("apt-get", [...own, "download", name], env, work);
    const archive = readdirSync(work).find((file) => file.endsWith(".deb")) ?? `${name}.deb`;
    run("dpkg-deb", ["--extract", archive, "root"], env, work);
    if (!existsSync(target)) renameSync(join(work, "root"), target);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** The path of nats-server: from PATH or `systemFolder`, else from Debian's package. */
export function obtainNats(env: Environment = process.env, systemFolder = "/usr/sbin"): string {
  const unpacked = join(cacheFolder(env), "nats-server");
  const cached = join(unpacked, "usr/sbin");
  const found = findProgram("nats-server", { PATH: [env["PATH"], systemFolder, cached].join(delimiter) });
  if (found) return found;
  if (!findProgram("apt-get", env)) throw new Error(`The tests need nats-server. ${NATS_REMEDY}`);
  try {
    unpackDebianPackage("nats-server", unpacked, env);
  } catch (cause) {
    throw new Error(`The tests need nats-server, and apt could not fetch it. ${NATS_REMEDY}`, { cause });
  }
  return join(cached, "nats-server");
}

/** The folder of the server's programs, if this installation has both the server and pgvector. */
function postgresWithVector(pgConfig: string | undefined, env: Environment): string | undefined {
  if (!pgConfig || !existsSync(pgConfig)) return undefined;
  try {
    const [programs = "", shared = ""] = run(pgConfig, ["--bindir", "--sharedir"], env).split("\n");
    const needed = [join(programs, "initdb"), join(shared, "extension/vector.control")];
    return needed.every((file) => existsSync(file)) ? programs : undefined;
  } catch {
    // Debian's pg_config is a wrapper, which fails when no server is installed.
    return undefined;
  }
}

/** Root runs PostgreSQL as nobody, who cannot read root's home, and a conda environment cannot be moved. */
function postgresCache(env: Environment): string {
  if (process.getuid?.() !== 0) return cacheFolder(env);
  mkdirSync(SHARED_CACHE, { recursive: true, mode: 0o755 });
  return SHARED_CACHE;
}

/** The folder that holds `postgres` and `initdb`: from PATH if that has pgvector, else from conda-forge. */
export function obtainPostgres(env: Environment = process.env, cache = postgresCache(env)): string {
  const prefix = join(cache, "postgres");
  const unfinished = `${prefix}.unfinished`;
  const cached = (): string | undefined => postgresWithVector(join(prefix, "bin/pg_config"), env);
  const found =
    postgresWithVector(findProgram("pg_config", env), env) ?? (!existsSync(unfinished) && cached());
  if (found) return found;

  const need = "The tests need PostgreSQL with pgvector";
  const micromamba = findProgram("micromamba", env);
  if (!micromamba) throw new Error(`${need}, and neither it nor micromamba is on PATH. ${POSTGRES_REMEDY}`);
  // A conda environment cannot be moved into place, so a marker tells of an interrupted one.
  writeFileSync(unfinished, "");
  rmSync(prefix, { recursive: true, force: true });
  try {
    const channel = ["--override-channels", "--channel", "conda-forge"];
    run(micromamba, ["create", "--yes", "--prefix", prefix, ...channel, "postgresql", "pgvector"], env);
  } catch (cause) {
    throw new Error(`${need}, and micromamba could not fetch them. ${POSTGRES_REMEDY}`, { cause });
  }
  rmSync(unfinished);
  return join(prefix, "bin");
}
