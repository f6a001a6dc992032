import { createHmac } from "node:crypto";
import { join } from "node:path";
import { type Bus, connectJetStream, openEmbeddedBus } from "@reprise/bus";
import type { Config } from "@reprise/config";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { createLogger, type Logger } from "@reprise/logging";
import { createContext, type OwnedContext, type ServiceContext } from "@reprise/service";
import { UsageError } from "../exit.ts";
import { secretKeyOf } from "../folder/keys.ts";

const LOG_LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];
const FINGERPRINT_RECORD = "secret-key-fingerprint";

export interface ContextSource {
  readonly config: Config;
  readonly dataDir: string;
  readonly env: NodeJS.ProcessEnv;
  /** REPRISE_LOG_LEVEL overrides it. */
  readonly logLevel: "info" | "warn";
}

function loggerOf({ env, logLevel }: ContextSource): Logger {
  const level = env.REPRISE_LOG_LEVEL || logLevel;
  if (LOG_LEVELS.includes(level)) return createLogger(level);
  throw new UsageError(`REPRISE_LOG_LEVEL must be one of ${LOG_LEVELS.join(", ")}.`);
}

async function openBus({ env, dataDir }: ContextSource, logger: Logger): Promise<Bus> {
  if (!env.REPRISE_NATS_URL) return openEmbeddedBus(join(dataDir, "log.sqlite"), { logger });
  const tls = { caFile: env.REPRISE_NATS_CA, certFile: env.REPRISE_NATS_CERT, keyFile: env.REPRISE_NATS_KEY };
  const replicas = env.REPRISE_NATS_REPLICAS;
  if (replicas && !/^[1-5]$/.test(replicas))
    throw new UsageError("REPRISE_NATS_REPLICAS must be from 1 to 5.");
  return connectJetStream({
    url: env.REPRISE_NATS_URL,
    logger,
    ...(replicas && { replicas: Number(replicas) }),
    ...(env.REPRISE_NATS_CREDENTIALS && { credentialsFile: env.REPRISE_NATS_CREDENTIALS }),
    ...(Object.values(tls).some(Boolean) && { tls }),
  });
}

/** A process with another secret key works, until it meets a signature or a stored token. Better to say so now. */
async function checkSecretKey({ bus, secretKey, logger }: ServiceContext): Promise<void> {
  const fingerprint = createHmac("sha256", secretKey).update(FINGERPRINT_RECORD).digest("hex");
  if ((await bus.records.get(DEFAULT_TENANT, FINGERPRINT_RECORD))?.value === fingerprint) return;
  await bus.records.put(DEFAULT_TENANT, FINGERPRINT_RECORD, fingerprint, 0);
  if ((await bus.records.get(DEFAULT_TENANT, FINGERPRINT_RECORD))?.value === fingerprint) return;
  logger.warn(
    "This log was first used with another secret key. Give every process the same REPRISE_SECRET_KEY.",
  );
}

/** Closing it also closes the bus. For the embedded log, the caller must hold the folder's lock. */
export async function openContext(source: ContextSource): Promise<OwnedContext> {
  const { config, dataDir, env } = source;
  const logger = loggerOf(source);
  const secretKey = secretKeyOf(dataDir, env);
  const bus = await openBus(source, logger);
  const context = createContext({ config, logger, bus, dataDir, secretKey });
  await checkSecretKey(context);
  return { ...context, close: () => context.close().finally(() => bus.close()) };
}
