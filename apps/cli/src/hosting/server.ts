// One process's share of Reprise: the folder, the log, the services, and the door for other commands.
import { once } from "node:events";
import { flushCompileCache } from "node:module";
import { DEFAULT_PORT } from "@reprise/util/config-files";
import type { Cli } from "../cli.ts";
import { UsageError } from "../exit.ts";
import { operatorKeyOf } from "../folder/keys.ts";
import { type Lock, tryLock } from "../folder/lock.ts";
import { ensureDataFolder, labelDataFolder } from "../folder/place.ts";
import { claimFolder, describeOwner } from "../owner/claim.ts";
import { setupOf } from "../owner/protocol.ts";
import { Reception } from "../owner/reception.ts";
import { onFirstSignal } from "../signals.ts";
import { openContext } from "./context.ts";
import { isQuiet, untilIdle } from "./idleness.ts";
import { Monitor } from "./monitor.ts";
import { sectionsUnusedBy } from "./sections.ts";
import { startServices } from "./services.ts";
import type { ServiceName } from "./starters.ts";

const DEFAULT_IDLE_MS = 30_000;
const BACKGROUND_LEARNER_DELAY_MS = 750;
const SETTLED_MS = 3000;
const LOOPBACK = /^(localhost|127\.[\d.]+|::1)$/;
const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

export interface ServerOptions {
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

function idleMsOf({ REPRISE_IDLE_MS: typed }: NodeJS.ProcessEnv): number {
  if (!typed) return DEFAULT_IDLE_MS;
  if (/^[1-9]\d*$/.test(typed)) return Number(typed);
  throw new UsageError("REPRISE_IDLE_MS must be a whole number of milliseconds, 1 or more.");
}

/** On JetStream the lock only says which gateway other commands use, so any number of processes can go without. */
async function lockFolder(cli: Cli, dataDir: string, options: ServerOptions): Promise<Lock | undefined> {
  if (options.isBackground) return tryLock(dataDir, "owner");
  const isEmbedded = !cli.host.env.REPRISE_NATS_URL;
  if (!isEmbedded && !options.services.includes("gateway")) return undefined;
  const claim = await claimFolder(dataDir, "leave");
  if (claim.kind === "owned") return claim.lock;
  if (!isEmbedded) return undefined;
  throw new Error(
    `${describeOwner(dataDir, claim.owner)} Other commands use it; to run another, give --data.`,
  );
}

function explain(error: unknown, flag = "--port"): never {
  const { code, address, port } = error as NodeJS.ErrnoException & { address?: string; port?: number };
  if (code !== "EADDRINUSE") throw error;
  throw new Error(`Port ${port} of ${address} is in use. Give another with ${flag}.`);
}

async function openMonitor({
  services,
  host,
  port,
  monitorPort,
}: ServerOptions): Promise<Monitor | undefined> {
  if (monitorPort !== undefined) {
    return Monitor.open(host, monitorPort).catch((error: unknown) => explain(error, "--monitor-port"));
  }
  return port === undefined || services.includes("gateway")
    ? undefined
    : Monitor.open(host, port).catch(explain);
}

/** Serves until a signal, or idleness, says to stop, and then drains. */
export async function runServer(cli: Cli, options: ServerOptions): Promise<void> {
  const { place, host } = cli;
  const { dataDir } = place;
  const { env } = host;
  const { isBackground } = options;
  const idleMs = idleMsOf(env);
  const setup = setupOf(place, env);
  const config = await cli.loadConfig(sectionsUnusedBy(options.services));
  ensureDataFolder(place);
  const lock = await lockFolder(cli, dataDir, options);
  if (isBackground && !lock) return;

  const leaving = new AbortController();
  const left = once(leaving.signal, "abort");
  // Undone in reverse: the lock is the last thing to go.
  await using held = new AsyncDisposableStack();
  held.defer(() => lock?.release());
  held.use(onFirstSignal(host, STOP_SIGNALS, () => leaving.abort()));
  if (lock) labelDataFolder(place);
  const operatorKey = operatorKeyOf(dataDir, env);
  const monitor = await openMonitor(options);
  held.defer(() => monitor?.close());
  const context = await openContext({
    meter: monitor?.meter,
    // Elsewhere the person is on another machine, where this one's paths mean nothing.
    formatCommand: LOOPBACK.test(options.host)
      ? (verb, operand) => cli.formatPortableCommand(verb, operand)
      : undefined,
    services: options.services,
    config,
    dataDir,
    env,
    logLevel: host.stderr.isTTY ? "warn" : "info",
  });
  held.defer(() => context.close());
  const { gateway, byName, stop } = await startServices(context, {
    host: options.host,
    port: options.port ?? DEFAULT_PORT,
    operatorKey,
    services: options.services,
    formatCommand: context.formatCommand,
    databaseUrl: env.REPRISE_DATABASE_URL || undefined,
    learnerDelayMs: isBackground ? BACKGROUND_LEARNER_DELAY_MS : 0,
  }).catch(explain);
  held.defer(stop);
  monitor?.watch(context, byName);
  if (gateway && lock) {
    const owner = { url: gateway.url, operatorKey, isBackground, setup, leaving };
    const reception = await Reception.open(dataDir, { ...owner, isQuiet: () => isQuiet(context, gateway) });
    held.defer(() => reception.close());
    const idling = { context, gateway, reception, idleMs, signal: leaving.signal };
    if (isBackground) void untilIdle(idling).then(() => leaving.abort());
  }
  context.logger.info({ services: options.services, url: gateway?.url, dataDir }, "Reprise has started.");
  await options.onStarted?.(gateway?.url, monitor?.url);
  // Node writes the cache at a clean exit, which a server may never have.
  const flush = setTimeout(flushCompileCache, SETTLED_MS);
  await left;
  monitor?.drain();
  clearTimeout(flush);
  context.logger.info("Reprise is stopping.");
}
