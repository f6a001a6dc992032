import { createHmac } from "node:crypto";
import { LogFullError } from "@reprise/bus";
import type { Config } from "@reprise/config";
import { DEFAULT_TENANT } from "@reprise/contracts";
import { encryptionKeysOf, secretKeyOf } from "@reprise/data-folder";
import { createContext, type OwnedContext, type ServiceContext } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { type Meter, openTracer } from "@reprise/platform/telemetry";
import { packageVersion } from "@reprise/util/package-files";
import { UsageError } from "@reprise/util/usage-error";
import { gatewayKeysOf } from "./gateway-keys.ts";
import { checkNotHalfRestored, openLog } from "./log.ts";

const FINGERPRINT_RECORDS = { secret: "secret-key-fingerprint", vault: "vault-key-fingerprint" };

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
async function checkKey({ bus, logger }: ServiceContext, record: string, key: Buffer): Promise<boolean> {
  const fingerprint = createHmac("sha256", key).update(record).digest("hex");
  if (!(await bus.records.get(DEFAULT_TENANT, record)))
    await bus.records.put(DEFAULT_TENANT, record, fingerprint, 0);
  if ((await bus.records.get(DEFAULT_TENANT, record))?.value === fingerprint) return true;
  logger.warn(
    "This log was first used with another secret key. Give every process the same REPRISE_SECRET_KEY, or the REPRISE_GATEWAY_KEYS derived from it.",
  );
  return false;
}

async function checkKeys(context: ServiceContext, hasSecretKey: boolean): Promise<void> {
  try {
    if (hasSecretKey && !(await checkKey(context, FINGERPRINT_RECORDS.secret, context.secretKey))) return;
    await checkKey(context, FINGERPRINT_RECORDS.vault, context.vaultKey);
  } catch (error) {
    // A full log must still be opened, to read it and to make room.
    if (!(error instanceof LogFullError)) throw error;
  }
}

/** Closing it also closes the bus. For the embedded log, the caller must hold the folder's lock. */
export async function openContext(options: ContextOptions): Promise<OwnedContext> {
  const { config, dataDir, env, logger, meter, formatCommand, services = [] } = options;
  const secretKey = secretKeyOf(dataDir, env);
  const encryptionKeys = encryptionKeysOf(env);
  const gatewayKeys = gatewayKeysOf(env);
  if (gatewayKeys && services.includes("executor"))
    throw new UsageError("An executor needs REPRISE_SECRET_KEY. REPRISE_GATEWAY_KEYS cannot sign.");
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
    ...gatewayKeys,
    encryptionKeys,
    formatCommand,
  });
  const close = () => context.close().finally(() => Promise.all([bus.close(), tracer.close()]));
  try {
    await checkNotHalfRestored(bus);
    if (!isKeyless(services)) await checkKeys(context, gatewayKeys === undefined);
  } catch (error) {
    await close();
    throw error;
  }
  return { ...context, close };
}
