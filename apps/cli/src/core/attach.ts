import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  askOwner,
  connectToOwner,
  differenceOf,
  ensureDataFolder,
  isLocked,
  type OwnerConnection,
  type ProjectPaths,
  settingsOf,
  unresponsiveOwnerError,
} from "@reprise/data-folder";
import { UsageError } from "@reprise/util/usage-error";
import { type BackgroundOwner, startBackgroundOwner } from "./background-owner.ts";

const POLL_MS = 10;
const ATTACH_TIMEOUT_MS = 120_000;

interface AttachOptions {
  readonly env: NodeJS.ProcessEnv;
  /** Only a command's first attempt may replace an owner, or two that disagree would take turns at it. */
  readonly mayReplace: boolean;
  warn(message: string): void;
}

async function loadConfigHere(paths: ProjectPaths, env: NodeJS.ProcessEnv): Promise<void> {
  const { loadConfig } = await import("@reprise/config");
  loadConfig({ file: paths.configFile, cwd: paths.project ?? paths.dataDir, env });
}

/** Completes "The owner ...", if only a new one can use all of the saved configuration. Warns if none can. */
async function configDifference(
  { config }: OwnerConnection["owner"],
  paths: ProjectPaths,
  { env, warn }: AttachOptions,
): Promise<string | undefined> {
  if (config?.problem === undefined) {
    const keys = config?.restartKeys.join(", ");
    return keys ? `was started with other values of ${keys}` : undefined;
  }
  const loadsHere =
    config.hasFailedToLoad &&
    (await loadConfigHere(paths, env).then(
      () => true,
      () => false,
    ));
  if (loadsHere) return `cannot load the saved configuration (${config.problem})`;
  warn(`The saved configuration is not in use. ${config.problem}`);
  return undefined;
}

/** Says whether the owner is making way for one that fits, and warns if one that does not fit stays. */
async function replaceIfStale(
  { owner }: OwnerConnection,
  paths: ProjectPaths,
  options: AttachOptions,
): Promise<boolean> {
  const difference =
    differenceOf(owner.setup, settingsOf(paths, options.env)) ??
    (await configDifference(owner, paths, options));
  if (difference === undefined) return false;
  if (owner.isBackground) {
    // A working owner is not given up for a configuration that cannot start.
    await loadConfigHere(paths, options.env);
    if ((await askOwner(paths.dataDir, "leave_if_quiet"))?.isLeaving !== false) return true;
  }
  const remedy = owner.isBackground
    ? "It is busy, and will be replaced once it is not; `reprise stop` does that now."
    : "Restart `reprise serve` to change that.";
  options.warn(`The Reprise that serves this folder (process ${owner.pid}) ${difference}. ${remedy}`);
  return false;
}

/** Attaches to the folder's owner, after starting one in the background if there is none. */
export async function attach(paths: ProjectPaths, options: AttachOptions): Promise<OwnerConnection> {
  const { dataDir, configFile } = paths;
  if (configFile !== undefined && !existsSync(configFile)) {
    throw new UsageError(`There is no configuration file ${configFile}.`);
  }
  ensureDataFolder(paths);
  let { mayReplace } = options;
  let starting: BackgroundOwner | undefined;
  for (const deadline = Date.now() + ATTACH_TIMEOUT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    // First, so that an owner is started before this function yields.
    if (!starting?.isAlive() && !isLocked(dataDir, "owner"))
      starting = startBackgroundOwner(paths, options.env);
    const attachment = await connectToOwner(dataDir, "attach");
    if (attachment === undefined) continue;
    let isUsable = false;
    try {
      isUsable =
        !attachment.owner.isLeaving && !(mayReplace && (await replaceIfStale(attachment, paths, options)));
    } finally {
      if (!isUsable) attachment.socket.destroy();
    }
    if (isUsable) return attachment;
    mayReplace &&= attachment.owner.isLeaving;
  }
  throw unresponsiveOwnerError(dataDir);
}
