import type { FaultLog } from "../../port/faults.ts";

export interface JetStreamOptions {
  /** One or more, with commas between. May hold `user:password@` or `token@`; `tls://` insists on TLS. */
  readonly url: string;
  /** Copies of each stream. Left out, new streams get one and existing ones keep what they have. Over 1 needs 2.11. */
  readonly replicas?: number;
  /** A NATS `.creds` file, read again at each reconnection. */
  readonly credentialsFile?: string;
  readonly tls?: { readonly caFile?: string; readonly certFile?: string; readonly keyFile?: string };
  /** The HTTP monitoring port of a server, which says how large its store is and whether it syncs. */
  readonly monitorUrl?: string;
  /** How long an operation waits for a server that is away before it is refused as `unavailable`. */
  readonly retryForMs?: number;
  /** How soon a dead process's hand-offs go to another. All replicas should agree. */
  readonly leaseMs?: number;
  readonly logger?: FaultLog;
}
