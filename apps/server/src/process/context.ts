import { createHmac } from "node:crypto";
import type { Config } from "@reprise/config";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { encryptionKeysOf, secretKeyOf } from "@reprise/data-folder";
import { createContext, type OwnedContext, type ServiceContext } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { type Meter, openTracer } from "@reprise/platform/telemetry";
import { packageVersion } from "@reprise/util/package-files";
import { checkNotHalfRestored, openLog } from "./log.ts";

const FINGERPRINT_RECORD = "secret-key-fingerprint";

interface ContextOptions {
  readonly config: Config;
  readonly liveConfig?: ServiceContext["liveConfig"];
  readonly dataDir: string;
  readonly env: NodeJS.ProcessEnv;
  readonly logger: Logger;
  readonly formatCommand?: ServiceContext["formatCommand"];
  readonly meter?: Meter | undefined;
  /** Those that the process hosts. One that is alone gives its name to the process's spans. */
  readonly services?: readonly string[];
}

/** Services that sign and decrypt nothing need not be given the secret key. */
function isKeyless(services: readonly string[]): boolean {
  return services.length > 0 && !services.includes("gateway") && !services.includes("executor");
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
export async function openContext(options: ContextOptions): Promise<OwnedContext> {
  const { config, dataDir, env, logger, meter, formatCommand, services = [] } = options;
  const secretKey = secretKeyOf(dataDir, env);
  const encryptionKeys = encryptionKeysOf(env);
  const serviceName = services.length === 1 ? `reprise-${services.join()}` : "reprise";
  const tracer = await openTracer({ serviceName, version: packageVersion(), logger });
  const bus = await openLog(options, logger);
  const context = createContext({
    config,
    liveConfig: options.liveConfig,
    logger,
    meter,
    tracer,
    bus,
    dataDir,
    secretKey,
    encryptionKeys,
    formatCommand,
  });
  const close = () => context.close().finally(() => Promise.all([bus.close(), tracer.close()]));
  try {
    await checkNotHalfRestored(bus);
    if (!isKeyless(services)) await checkSecretKey(context);
  } catch (error) {
    await close();
    throw error;
  }
  return { ...context, close };
}
