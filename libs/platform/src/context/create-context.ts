import { Messenger } from "@reprise/bus";
import { Control, Deletions, rejectingDeletedTenants } from "@reprise/control";
import { deriveKey } from "@reprise/util/derived-keys";
import { NO_METER } from "../telemetry/meter.ts";
import { NO_TRACER } from "../telemetry/tracer.ts";
import type { ServiceContext } from "./context.ts";
import { LiveConfig } from "./live-config.ts";

export interface OwnedContext extends ServiceContext {
  /** Call it after the services have stopped. The bus stays open: whoever opened it closes it. */
  close(): Promise<void>;
}

type Defaulted = "meter" | "tracer" | "liveConfig" | "vaultKey" | "sessionKey";
type Parts = Omit<ServiceContext, "messenger" | "control" | "deletions" | Defaulted> &
  Partial<Pick<ServiceContext, Defaulted>>;

/** One context serves every service of a process. */
export function createContext({ meter = NO_METER, tracer = NO_TRACER, ...parts }: Parts): OwnedContext {
  const deletions = new Deletions(parts.bus.streams);
  const bus = rejectingDeletedTenants(parts.bus, deletions);
  const control = new Control(bus.streams, deletions.isDeleted);
  const messenger = new Messenger(bus, () => tracer.current());
  const close = async (): Promise<void> => void (await Promise.all([control.close(), deletions.close()]));
  const { liveConfig = new LiveConfig(parts.config) } = parts;
  const {
    vaultKey = deriveKey(parts.secretKey, "vault"),
    sessionKey = deriveKey(parts.secretKey, "session"),
  } = parts;
  return {
    ...parts,
    vaultKey,
    sessionKey,
    liveConfig,
    bus,
    meter,
    tracer,
    messenger,
    control,
    deletions,
    close,
  };
}
