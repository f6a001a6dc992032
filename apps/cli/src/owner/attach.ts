import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../exit.ts";
import { isLocked } from "../folder/lock.ts";
import { ensureDataFolder, type Place } from "../folder/place.ts";
import { type Starting, startBackgroundOwner } from "./background.ts";
import { askOwner, type Attachment, callOwner, silentOwnerError } from "./call.ts";
import { differenceOf, setupOf } from "./protocol.ts";

const POLL_MS = 15;
const ATTACH_TIMEOUT_MS = 120_000;

interface AttachOptions {
  readonly env: NodeJS.ProcessEnv;
  /** Only a command's first attempt may replace an owner, or two that disagree would take turns at it. */
  readonly mayReplace: boolean;
  warn(message: string): void;
}

/** Says whether the owner is making way for one that fits, and warns if one that does not fit stays. */
async function replaceIfStale({ owner }: Attachment, place: Place, options: AttachOptions): Promise<boolean> {
  const difference = differenceOf(owner.setup, setupOf(place, options.env));
  if (difference === undefined) return false;
  if (owner.isBackground) {
    // A working owner is not given up for a configuration that cannot start.
    const { loadConfig } = await import("@reprise/config");
    loadConfig({ file: place.configFile, cwd: place.project ?? place.dataDir, env: options.env });
    if ((await askOwner(place.dataDir, "leave_if_quiet"))?.isLeaving !== false) return true;
  }
  const remedy = owner.isBackground
    ? "It is busy, and will be replaced once it is not; `reprise stop` does that now."
    : "Restart `reprise serve` to change that.";
  options.warn(`The Reprise that serves this folder (process ${owner.pid}) ${difference}. ${remedy}`);
  return false;
}

/** Attaches to the folder's owner, after starting one in the background if there is none. */
export async function attach(place: Place, options: AttachOptions): Promise<Attachment> {
  const { dataDir, configFile } = place;
  if (configFile !== undefined && !existsSync(configFile)) {
    throw new UsageError(`There is no configuration file ${configFile}.`);
  }
  ensureDataFolder(place);
  let { mayReplace } = options;
  let starting: Starting | undefined;
  for (const deadline = Date.now() + ATTACH_TIMEOUT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const attachment = await callOwner(dataDir, "attach");
    if (attachment === undefined) {
      if (!starting?.isAlive() && !isLocked(dataDir, "owner"))
        starting = startBackgroundOwner(place, options.env);
      continue;
    }
    let isUsable = false;
    try {
      isUsable =
        !attachment.owner.isLeaving && !(mayReplace && (await replaceIfStale(attachment, place, options)));
    } finally {
      if (!isUsable) attachment.socket.destroy();
    }
    if (isUsable) return attachment;
    mayReplace &&= attachment.owner.isLeaving;
  }
  throw silentOwnerError(dataDir);
}
