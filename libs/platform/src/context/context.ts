import type { Bus, Messenger } from "@reprise/bus";
import type { Config } from "@reprise/config";
import type { Control, Deletions } from "@reprise/control";
import type { Logger } from "../logging.ts";
import type { Meter } from "../telemetry/meter.ts";
import type { Tracer } from "../telemetry/tracer.ts";
import type { LiveConfig } from "./live-config.ts";

/** What a process gives each service that it hosts. */
export interface ServiceContext {
  /** As it was at the start. Servers and permissions are to be read from `liveConfig`. */
  readonly config: Config;
  readonly liveConfig: LiveConfig;
  readonly logger: Logger;
  readonly meter: Meter;
  readonly tracer: Tracer;
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly control: Control;
  readonly deletions: Deletions;
  readonly dataDir: string;
  /** For executors alone, which sign with it. A process without one may not have been given the real key. */
  readonly secretKey: Buffer;
  /** Encrypts upstream secrets. */
  readonly vaultKey: Buffer;
  /** For what the gateway gives its callers: sessions, forms' state and stored replies. */
  readonly sessionKey: Buffer;
  /** For upstream secrets, in place of `vaultKey`, so that they can be rotated. The first encrypts. */
  readonly encryptionKeys?: readonly Buffer[] | undefined;
  /** A `reprise` command that reaches this data folder. Absent where people are on other machines. */
  readonly formatCommand?: ((verb: string, operand: string) => string) | undefined;
}

export interface RunningService {
  /** Stops taking work, finishes or hands back what it has, and frees what it holds. */
  stop(): Promise<void>;
  /** Rejects with the reason while it lacks something, other than the log, that it needs for its work. */
  checkReady?(): Promise<void>;
}
