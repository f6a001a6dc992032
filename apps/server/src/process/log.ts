// Which event log the environment means.
import { join } from "node:path";
import {
  type Bus,
  connectJetStream,
  type JetStreamOptions,
  openEmbeddedBus,
  wholeEmbeddedLog,
  wholeJetStreamLog,
  type WholeLog,
} from "@reprise/bus";
import { DEFAULT_TENANT } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { UsageError } from "@reprise/util/usage-error";

const RESTORING_RECORD = "restoring";

export interface LogLocation {
  readonly dataDir: string;
  readonly env: NodeJS.ProcessEnv;
}

export const embeddedFile = (dataDir: string): string => join(dataDir, "log.sqlite");

function jetStreamOptionsOf(env: NodeJS.ProcessEnv): JetStreamOptions | undefined {
  if (!env.REPRISE_NATS_URL) return undefined;
  const tls = { caFile: env.REPRISE_NATS_CA, certFile: env.REPRISE_NATS_CERT, keyFile: env.REPRISE_NATS_KEY };
  const replicas = env.REPRISE_NATS_REPLICAS;
  if (replicas && !/^[1-5]$/.test(replicas))
    throw new UsageError("REPRISE_NATS_REPLICAS must be from 1 to 5.");
  const monitorUrl = env.REPRISE_NATS_MONITOR_URL;
  if (monitorUrl && !/^https?:$/.test(URL.parse(monitorUrl)?.protocol ?? ""))
    throw new UsageError("REPRISE_NATS_MONITOR_URL must look like http://host:8222.");
  return {
    url: env.REPRISE_NATS_URL,
    ...(monitorUrl && { monitorUrl }),
    ...(replicas && { replicas: Number(replicas) }),
    ...(env.REPRISE_NATS_CREDENTIALS && { credentialsFile: env.REPRISE_NATS_CREDENTIALS }),
    ...(Object.values(tls).some(Boolean) && { tls }),
  };
}

export async function openLog({ env, dataDir }: LogLocation, logger?: Logger): Promise<Bus> {
  const options = jetStreamOptionsOf(env);
  return options
    ? connectJetStream({ ...options, logger })
    : openEmbeddedBus(embeddedFile(dataDir), { logger });
}

export function wholeLog({ env, dataDir }: LogLocation): WholeLog {
  const options = jetStreamOptionsOf(env);
  return options ? wholeJetStreamLog(options) : wholeEmbeddedLog(embeddedFile(dataDir));
}

/** The mark stays if `restore` fails or is killed. */
export async function whileRestoring<Result>(bus: Bus, restore: () => Promise<Result>): Promise<Result> {
  await bus.records.put(DEFAULT_TENANT, RESTORING_RECORD, new Date().toISOString());
  const result = await restore();
  await bus.records.delete(DEFAULT_TENANT, RESTORING_RECORD);
  return result;
}

/** Half a journal looks like a run that has writes still to send. */
export async function checkNotHalfRestored(bus: Bus): Promise<void> {
  const since = (await bus.records.get(DEFAULT_TENANT, RESTORING_RECORD))?.value;
  if (since === undefined) return;
  throw new Error(
    `A restore into this log began at ${since} and has not finished. If it was cut short, run it again with --replace.`,
  );
}
