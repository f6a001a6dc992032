// Which configuration file and data folder an invocation means.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { UsageError } from "../exit.ts";
import { readJsonFile, writePrivateFile } from "./private-files.ts";

const FOLDER_FORMAT = 1;
const DIGEST_CHARS = 12;
// As in @reprise/config, which a client need not spend time loading.
export const CONFIG_FILES = ["reprise.yaml", "reprise.yml", "reprise.json", "reprise.jsonc"];
const PERMISSIONS_FILES = ["mcp-permissions.yaml", "mcp-permissions.yml"];

export interface Place {
  readonly configFile: string | undefined;
  readonly dataDir: string;
}

interface FolderLabel {
  readonly format: number;
  readonly configFile?: string | undefined;
}

export function stateFolder(env: NodeJS.ProcessEnv): string {
  if (env.XDG_STATE_HOME) return join(env.XDG_STATE_HOME, "reprise");
  if (process.platform === "win32" && env.LOCALAPPDATA) return join(env.LOCALAPPDATA, "reprise");
  return join(env.HOME || homedir(), ".local", "state", "reprise");
}

function defaultDataDir(configFile: string | undefined, env: NodeJS.ProcessEnv): string {
  if (configFile === undefined) return join(stateFolder(env), "unconfigured");
  const digest = createHash("sha256").update(configFile).digest("hex").slice(0, DIGEST_CHARS);
  const project = basename(dirname(configFile)).replace(/[^\w-]/g, "");
  return join(stateFolder(env), `${project.slice(0, 40) || "project"}-${digest}`);
}

/** One name for a file, through whichever link its folder is reached. The file itself may be a link. */
function canonical(file: string): string {
  return existsSync(dirname(file)) ? join(realpathSync(dirname(file)), basename(file)) : file;
}

function labelOf(dataDir: string): FolderLabel | undefined {
  return readJsonFile<FolderLabel>(join(dataDir, "folder.json"));
}

export function findPlace(
  flags: { readonly config?: string; readonly data?: string },
  cwd: string,
  env: NodeJS.ProcessEnv,
): Place {
  if (flags.config === "" || flags.data === "") throw new UsageError("--config and --data need a path.");
  const named = flags.config ?? CONFIG_FILES.find((name) => existsSync(resolve(cwd, name)));
  const configFile = named === undefined ? undefined : canonical(resolve(cwd, named));
  if (flags.data === undefined) return { configFile, dataDir: defaultDataDir(configFile, env) };
  // A folder's waiting runs must not be resumed without their servers, just because --config was left out.
  const dataDir = resolve(cwd, flags.data);
  const remembered = labelOf(dataDir)?.configFile;
  const isUsable = flags.config === undefined && remembered !== undefined && existsSync(remembered);
  return { configFile: isUsable ? remembered : configFile, dataDir };
}

/** Makes the folder if it is new, and refuses one that a later Reprise has written. */
export function ensureDataFolder({ dataDir }: Place): void {
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UsageError(`${dataDir} cannot be the data folder: ${(error as Error).message}`);
  }
  const format = labelOf(dataDir)?.format ?? FOLDER_FORMAT;
  if (format > FOLDER_FORMAT) {
    throw new Error(`${dataDir} has format ${format}, and this Reprise reads ${FOLDER_FORMAT}. Upgrade it.`);
  }
}

export function labelDataFolder({ dataDir, configFile }: Place): void {
  const label: FolderLabel = { format: FOLDER_FORMAT, configFile };
  writePrivateFile(join(dataDir, "folder.json"), JSON.stringify(label));
}

/** Changes when the configuration file, or the permissions beside it, are edited. */
export function configDigest(configFile: string | undefined): string {
  const hash = createHash("sha256");
  if (configFile === undefined) return hash.digest("hex");
  for (const file of [configFile, ...PERMISSIONS_FILES.map((name) => join(dirname(configFile), name))]) {
    try {
      hash.update(readFileSync(file));
    } catch {
      // Loading the configuration says what is wrong with it.
    }
    hash.update("\0");
  }
  return hash.digest("hex");
}
