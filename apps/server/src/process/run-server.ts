// One process's share of Reprise: the folder, the log, the services, and the port at which other commands find it.
import { once } from "node:events";
import { flushCompileCache } from "node:module";
import { makeRoomToStart } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  claimFolder,
  describeOwner,
  ensureDataFolder,
  labelDataFolder,
  type Lock,
  notePort,
  operatorKeyOf,
  OwnerServer,
  type ProjectPaths,
  settingsOf,
  tryLock,
} from "@reprise/data-folder";
import type { ServiceContext } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { DEFAULT_PORT } from "@reprise/util/config-files";
import { UsageError } from "@reprise/util/usage-error";
import { sectionsUnusedBy } from "../composition/config-sections.ts";
import { startServices } from "../composition/start-services.ts";
import type { ServiceName } from "../composition/starters.ts";
import { Monitor } from "../monitoring/monitor.ts";
import { ConfigWatcher } from "../reload/config-watcher.ts";
import { openContext } from "./context.ts";
import { isIdle, untilIdle } from "./idleness.ts";
import { embeddedFile } from "./log.ts";
import { keepServerNotes } from "./server-notes.ts";

const DEFAULT_IDLE_MS = 30_000;
const BACKGROUND_LEARNER_DELAY_MS = 750;
const SETTLED_MS = 3000;

export interface ServeOptions {
  readonly services: readonly ServiceName[];
  readonly host: string;
  readonly port: number | undefined;
  /** For probes and metrics. A process without the gateway takes `port` for it. */
  readonly monitorPort?: number | undefined;
  /** Started by another command: it goes when it is idle, or when it is asked to. */
  readonly isBackground: boolean;
  /** Called once everything has started. `url` is the gateway's, if this process hosts it. */
  onStarted?(url: string | undefined, monitorUrl: string | undefined): void | Promise<void>;
}

/** What the server needs of the process that runs it. */
interface ServerHost {
  readonly paths: ProjectPaths;
  readonly env: NodeJS.ProcessEnv;
  readonly logger: Logger;
  readonly formatCommand: ServiceContext["formatCommand"];
  loadConfig(unusedSections: readonly string[]): Promise<Config>;
  onStopSignal(stop: () => void): Disposable;
}

function idleMsOf({ REPRISE_IDLE_MS: typed }: NodeJS.ProcessEnv): number {
  if (!typed) return DEFAULT_IDLE_MS;
  if (/^[1-9]\d*$/.test(typed)) return Number(typed);
  throw new UsageError("REPRISE_IDLE_MS must be a whole number of milliseconds, 1 or more.");
}

/** On JetStream the lock only says which gateway other commands use, so any number of processes can go without. */
async function lockFolder(
  { paths: { dataDir }, env }: ServerHost,
  options: ServeOptions,
): Promise<Lock | undefined> {
  if (options.isBackground) return tryLock(dataDir, "owner");
  const isEmbedded = !env.REPRISE_NATS_URL;
  if (!isEmbedded && !options.services.includes("gateway")) return undefined;
  const claim = await claimFolder(dataDir, "leave");
  if (claim.kind === "owned") return claim.lock;
  if (!isEmbedded) return undefined;
  throw new Error(
    `${describeOwner(dataDir, claim.owner)} Other commands use it; to run another, give --data.`,
  );
}

function explainPortInUse(error: unknown, flag = "--port"): never {
  const { code, address, port } = error as NodeJS.ErrnoException & { address?: string; port?: number };
  if (code !== "EADDRINUSE") throw error;
  throw new Error(`Port ${port} of ${address} is in use. Give another with ${flag}.`);
}

async function openMonitor({
  services,
  host,
  port,
  monitorPort,
}: ServeOptions): Promise<Monitor | undefined> {
  if (monitorPort !== undefined) {
    return Monitor.open(host, monitorPort).catch((error: unknown) =>
      explainPortInUse(error, "--monitor-port"),
    );
  }
  return port === undefined || services.includes("gateway")
    ? undefined
    : Monitor.open(host, port).catch(explainPortInUse);
}

/** Serves until a signal, or idleness, says to stop, and then drains. */
export async function runServer(host: ServerHost, options: ServeOptions): Promise<void> {
  const { paths, env, logger, formatCommand } = host;
  const { dataDir } = paths;
  const { isBackground } = options;
  const idleMs = idleMsOf(env);
  const setup = settingsOf(paths, env);
  const load = (): Promise<Config> => host.loadConfig(sectionsUnusedBy(options.services));
  using watcher = await ConfigWatcher.open({ file: paths.configFile, logger, load });
  makeRoomToStart(embeddedFile(dataDir));
  ensureDataFolder(paths);
  const lock = await lockFolder(host, options);
  if (isBackground && !lock) return;

  const stopping = new AbortController();
  const stopped = once(stopping.signal, "abort");
  // Undone in reverse: the lock is the last thing to go.
  await using resources = new AsyncDisposableStack();
  resources.defer(() => lock?.release());
  resources.use(host.onStopSignal(() => stopping.abort()));
  if (lock) labelDataFolder(paths);
  const operatorKey = operatorKeyOf(dataDir, env);
  const monitor = await openMonitor(options);
  resources.defer(() => monitor?.close());
  const context = await openContext({
    meter: monitor?.meter,
    formatCommand,
    services: options.services,
    config: watcher.atStart,
    liveConfig: watcher.live,
    dataDir,
    env,
    logger,
  });
  resources.defer(() => context.close());
  const { gateway, byName, stop } = await startServices(context, {
    host: options.host,
    port: options.port ?? DEFAULT_PORT,
    operatorKey,
    services: options.services,
    formatCommand,
    databaseUrl: env.REPRISE_DATABASE_URL || undefined,
    learnerDelayMs: isBackground ? BACKGROUND_LEARNER_DELAY_MS : 0,
  }).catch(explainPortInUse);
  resources.defer(stop);
  monitor?.watch(context, byName);
  if (gateway && lock) {
    const owner = { url: gateway.url, operatorKey, isBackground, setup, stopping };
    const ownerServer = await OwnerServer.open(dataDir, {
      ...owner,
      isIdle: () => isIdle(context, gateway),
      async checkConfig() {
        await watcher.catchUp();
        return { ...watcher.live.status, hasFailedToLoad: watcher.hasFailedToLoad };
      },
    });
    resources.defer(() => ownerServer.close());
    resources.defer(keepServerNotes(context));
    resources.defer(notePort(gateway.url, dataDir, env));
    const idling = { context, gateway, ownerServer, idleMs, signal: stopping.signal };
    if (isBackground) void untilIdle(idling).then(() => stopping.abort());
  }
  logger.info({ services: options.services, url: gateway?.url, dataDir }, "Reprise has started.");
  await options.onStarted?.(gateway?.url, monitor?.url);
  // Node writes the cache at a clean exit, which a server may never have.
  const flush = setTimeout(flushCompileCache, SETTLED_MS);
  await stopped;
  monitor?.drain();
  clearTimeout(flush);
  logger.info("Reprise is stopping.");
}
