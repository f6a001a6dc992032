// Which configuration file and data folder an invocation means.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { CONFIG_FILES, homeOf, isUsersFile } from "@reprise/util/config-files";
import { UsageError } from "@reprise/util/usage-error";
import { readJsonFile, writePrivateFile } from "./private-files.ts";

const FOLDER_FORMAT = 1;
const DIGEST_CHARS = 12;

export interface ProjectPaths {
  readonly configFile: string | undefined;
  readonly dataDir: string;
  /** The folder that the file is read for, if it is a user's file that means something else in each. */
  readonly project?: string | undefined;
}

interface FolderLabel {
  readonly format: number;
  readonly configFile?: string | undefined;
  readonly project?: string | undefined;
}

export function stateFolder(env: NodeJS.ProcessEnv): string {
  if (env.XDG_STATE_HOME) return join(env.XDG_STATE_HOME, "reprise");
  if (process.platform === "win32" && env.LOCALAPPDATA) return join(env.LOCALAPPDATA, "reprise");
  return join(homeOf(env), ".local", "state", "reprise");
}

function defaultDataDir(
  { configFile, project }: Omit<ProjectPaths, "dataDir">,
  env: NodeJS.ProcessEnv,
): string {
  if (configFile === undefined) return join(stateFolder(env), "unconfigured");
  const identity = project === undefined ? configFile : `${configFile}\0${project}`;
  const digest = createHash("sha256").update(identity).digest("hex").slice(0, DIGEST_CHARS);
  const name = basename(project ?? dirname(configFile)).replace(/[^\w-]/g, "");
  return join(stateFolder(env), `${name.slice(0, 40) || "project"}-${digest}`);
}

/** One name for a file, through whichever link its folder is reached. The file itself may be a link. */
function canonical(file: string): string {
  return existsSync(dirname(file)) ? join(realpathSync(dirname(file)), basename(file)) : file;
}

function labelOf(dataDir: string): FolderLabel | undefined {
  return readJsonFile<FolderLabel>(join(dataDir, "folder.json"));
}

export function resolvePaths(
  flags: { readonly config?: string; readonly data?: string },
  cwd: string,
  env: NodeJS.ProcessEnv,
): ProjectPaths {
  if (flags.config === "" || flags.data === "") throw new UsageError("--config and --data need a path.");
  const named = flags.config ?? CONFIG_FILES.find((name) => existsSync(resolve(cwd, name)));
  const configFile = named === undefined ? undefined : canonical(resolve(cwd, named));
  const project = configFile !== undefined && isUsersFile(configFile, env) ? cwd : undefined;
  if (flags.data === undefined)
    return { configFile, project, dataDir: defaultDataDir({ configFile, project }, env) };
  // A folder's waiting runs must not be resumed with other servers, just because the command is given elsewhere.
  const dataDir = resolve(cwd, flags.data);
  const label = labelOf(dataDir);
  const isMeant = flags.config === undefined || label?.configFile === configFile;
  const isUsable =
    label?.configFile !== undefined && existsSync(label.configFile) && existsSync(label.project ?? cwd);
  return isMeant && isUsable
    ? { configFile: label.configFile, project: label.project, dataDir }
    : { configFile, project, dataDir };
}

/** Makes the folder if it is new, and refuses one that a later Reprise has written. */
export function ensureDataFolder({ dataDir }: ProjectPaths): void {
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

export function labelDataFolder({ dataDir, configFile, project }: ProjectPaths): void {
  const label: FolderLabel = { format: FOLDER_FORMAT, configFile, project };
  writePrivateFile(join(dataDir, "folder.json"), JSON.stringify(label));
}
