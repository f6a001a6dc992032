// Follows the configuration on disk. It polls, because events miss saves by rename, links and mounted volumes.
import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Config } from "@reprise/config";
import { LiveConfig } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { PERMISSIONS_FILES } from "@reprise/util/config-files";
import { messageOf } from "@reprise/util/errors";
import { pause } from "@reprise/util/waiting";
import { looksCutOff, lossBetween } from "./losses.ts";

const POLL_MS = 200;
/** How long the files must stay as they are before they are believed, and how much longer if that would cost something. */
const QUIET_MS = 100;
const QUIET_BEFORE_LOSS_MS = 600;

interface SavedFile {
  readonly path: string;
  readonly stamp: string;
  /** Absent if there is no such file. */
  readonly text: string | undefined;
}

interface WatchOptions {
  readonly file: string | undefined;
  readonly logger: Logger;
  load(): Promise<Config>;
}

function pathsOf(file: string | undefined): string[] {
  return file === undefined ? [] : [file, ...PERMISSIONS_FILES.map((name) => join(dirname(file), name))];
}

/** Differs after every save. Each request asks, and a trip to the thread pool costs more than the call itself. */
function stampOf(paths: readonly string[]): string {
  const stampOfOne = (path: string): unknown => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats && [stats.ino, stats.size, stats.mtimeMs];
    } catch {
      return undefined;
    }
  };
  return paths.map(stampOfOne).join(";");
}

function readFiles(paths: readonly string[]): Promise<SavedFile[]> {
  return Promise.all(
    paths.map(async (path) => ({
      path,
      stamp: stampOf([path]),
      text: await readFile(path, "utf8").catch(() => undefined),
    })),
  );
}

export class ConfigWatcher {
  readonly atStart: Config;
  readonly live: LiveConfig;
  /** Whether the files failed to load in this process. Another, with other variables, may manage. */
  hasFailedToLoad = false;
  readonly #options: WatchOptions;
  readonly #paths: readonly string[];
  readonly #timer = setInterval(() => void this.catchUp(), POLL_MS).unref();
  #stamp: string;
  #inUse: readonly SavedFile[];
  /** The saves that were refused as cut off. Saving one again shows that it is meant. */
  readonly #doubted = new Map<string, SavedFile>();
  #checking: Promise<void> = Promise.resolve();

  /** Throws what `load` throws. */
  static async open(options: WatchOptions): Promise<ConfigWatcher> {
    const paths = pathsOf(options.file);
    const stamp = stampOf(paths);
    return new ConfigWatcher(options, stamp, await readFiles(paths), await options.load());
  }

  private constructor(options: WatchOptions, stamp: string, files: SavedFile[], config: Config) {
    this.#options = options;
    this.#paths = files.map(({ path }) => path);
    this.#stamp = stamp;
    this.#inUse = files;
    this.atStart = config;
    this.live = new LiveConfig(config);
  }

  /** Settles once a save that ended before the call has been applied or refused. Never rejects. */
  catchUp(): Promise<void> {
    return (this.#checking = this.#checking.then(() => this.#check()));
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  async #check(): Promise<void> {
    const stamp = stampOf(this.#paths);
    if (stamp === this.#stamp) return;
    await pause(QUIET_MS);
    const files = await readFiles(this.#paths);
    const saved = await this.#options.load().catch((error: unknown) => messageOf(error));
    const loss = typeof saved === "string" ? undefined : lossBetween(this.live.current, saved);
    if (loss !== undefined) await pause(QUIET_BEFORE_LOSS_MS);
    if (stampOf(this.#paths) !== stamp) return;
    this.#stamp = stamp;
    this.hasFailedToLoad = typeof saved === "string";
    if (typeof saved === "string") return this.#refuse(saved);
    const doubt = this.#doubtAbout(files, loss);
    if (doubt === undefined) this.#apply(saved, files);
    else this.#refuse(doubt);
  }

  #doubtAbout(files: readonly SavedFile[], loss: string | undefined): string | undefined {
    for (const [index, file] of files.entries()) {
      const { path, text, stamp } = file;
      const before = this.#inUse[index]?.text ?? "";
      if (text === undefined || before.trim() === "") continue;
      if (text.trim() === "") return `${path} is empty. If it is meant to say nothing, write {} in it.`;
      if (loss === undefined || !looksCutOff(before, text)) continue;
      const doubted = this.#doubted.get(path);
      if (doubted?.text === text && doubted.stamp !== stamp) continue;
      this.#doubted.set(path, file);
      return `${path} has lost its ending, which would ${loss}. If that is meant, save it again.`;
    }
    return undefined;
  }

  #apply(saved: Config, files: readonly SavedFile[]): void {
    const { logger } = this.#options;
    this.#inUse = files;
    this.#doubted.clear();
    this.live.apply(saved);
    logger.info("The saved configuration is in use.");
    const { restartKeys } = this.live.status;
    if (restartKeys.length > 0)
      logger.warn(`These keys change only at a restart: ${restartKeys.join(", ")}.`);
  }

  #refuse(problem: string): void {
    this.live.refuse(problem);
    this.#options.logger.error(`The saved configuration is not in use. ${problem}`);
  }
}
