// Finds, or else fetches, the real servers that tests run against.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

type Environment = NodeJS.ProcessEnv;

const SHARED_CACHE = "/var/cache/reprise";
const CURRENT_NATS = "2.12.15";
/** No optimising, inlining or debugging data: a test server is built more often than it is busy. */
const QUICK_GO_BUILD = ["-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"];
export const CONDA_FORGE: readonly string[] = ["--override-channels", "--channel", "conda-forge"];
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

export function cacheFolder(env: Environment): string {
  const folder = join(env["XDG_CACHE_HOME"] || join(homedir(), ".cache"), "reprise");
  mkdirSync(folder, { recursive: true });
  return folder;
}

export function run(program: string, args: string[], env: Environment, cwd?: string): string {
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

function obtainGo(env: Environment): string {
  const prefix = join(cacheFolder(env), "go");
  const found = findProgram("go", { PATH: [env["PATH"], join(prefix, "bin")].join(delimiter) });
  if (found) return found;
  const micromamba = findProgram("micromamba", env);
  if (!micromamba) throw new Error("Neither Go nor micromamba is on PATH.");
  run(micromamba, ["create", "--yes", "--prefix", prefix, ...CONDA_FORGE, "go-nocgo"], env);
  return join(prefix, "bin/go");
}

/** The path of a nats-server that can replicate streams. Debian's cannot, so it is built from its Go module. */
export function obtainCurrentNats(env: Environment = process.env): string {
  const folder = join(cacheFolder(env), `nats-server-${CURRENT_NATS}`);
  const program = join(folder, "nats-server");
  if (existsSync(program)) return program;
  const work = mkdtempSync(`${folder}-`);
  try {
    const module = `github.com/nats-io/nats-server/v2@v${CURRENT_NATS}`;
    const settings = { ...env, GOBIN: work, CGO_ENABLED: "0" };
    run(obtainGo(env), ["install", ...QUICK_GO_BUILD, module], settings, work);
    if (!existsSync(program)) renameSync(work, folder);
    return program;
  } catch (cause) {
    const remedy = `Install a current Go or micromamba, or put that release at ${program}.`;
    throw new Error(`The tests need nats-server ${CURRENT_NATS}, which could not be built. ${remedy}`, {
      cause,
    });
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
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
  const link = join(cache, "postgres");
  const cached = (): string | undefined => postgresWithVector(join(link, "bin/pg_config"), env);
  const found = postgresWithVector(findProgram("pg_config", env), env) ?? cached();
  if (found) return found;

  const need = "The tests need PostgreSQL with pgvector";
  const micromamba = findProgram("micromamba", env);
  if (!micromamba) throw new Error(`${need}, and neither it nor micromamba is on PATH. ${POSTGRES_REMEDY}`);
  // Linked into place only when whole, so that neither an interruption nor a second test file can spoil it.
  const prefix = `${link}-${randomUUID()}`;
  try {
    run(micromamba, ["create", "--yes", "--prefix", prefix, ...CONDA_FORGE, "postgresql", "pgvector"], env);
  } catch (cause) {
    rmSync(prefix, { recursive: true, force: true });
    throw new Error(`${need}, and micromamba could not fetch them. ${POSTGRES_REMEDY}`, { cause });
  }
  const rival = cached();
  rmSync(rival ? prefix : link, { recursive: true, force: true });
  if (rival) return rival;
  symlinkSync(prefix, link);
  return join(prefix, "bin");
}
