import type { Bus, Messenger } from "@reprise/bus";
import type { Config } from "@reprise/config";
import type { Control } from "@reprise/control";
import type { Logger } from "@reprise/logging";

/** What a process gives each service that it hosts. */
export interface ServiceContext {
  readonly config: Config;
  readonly logger: Logger;
  readonly bus: Bus;
  readonly messenger: Messenger;
  readonly control: Control;
  readonly dataDir: string;
  /** Shared by every replica. Keys for signing and encryption are derived from it. */
  readonly secretKey: Buffer;
}

/** The injection token of the `ServiceContext`. */
export const CONTEXT: unique symbol = Symbol("ServiceContext");

export interface RunningService {
  /** Stops taking work, finishes or hands back what it has, and frees what it holds. */
  stop(): Promise<void>;
}
