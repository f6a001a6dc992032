import { setTimeout as sleep } from "node:timers/promises";
import { GatewayClient } from "@reprise/client";
import type { OwnerConnection, ProjectPaths } from "@reprise/data-folder";
import { UsageError } from "@reprise/util/usage-error";
import { attach } from "./attach.ts";
import { isRefusal } from "./exit.ts";

const READY_POLL_MS = 20;
const READY_TIMEOUT_MS = 120_000;

interface ConnectionOptions {
  readonly env: NodeJS.ProcessEnv;
  paths(): ProjectPaths;
  warn(message: string): void;
}

/** A key that the user chose to give, as opposed to the one in the data folder. */
export function explicitKey(env: NodeJS.ProcessEnv): string | undefined {
  return env.REPRISE_KEY?.trim() || env.REPRISE_ADMIN_KEY?.trim() || undefined;
}

function remoteClient(url: string, key: string | undefined): GatewayClient {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    throw new UsageError(`REPRISE_URL must start with http:// or https://, and is "${url}".`);
  }
  if (key === undefined) throw new UsageError("REPRISE_URL is set, so REPRISE_KEY is needed too.");
  return new GatewayClient({ url, key });
}

/** The way to a gateway: the one that REPRISE_URL names, or else the owner of the data folder. */
export class Connection {
  readonly #options: ConnectionOptions;
  #attachment: OwnerConnection | undefined;
  #attaching: Promise<OwnerConnection> | undefined;

  constructor(options: ConnectionOptions) {
    this.#options = options;
  }

  /** Starts an owner at once if one is needed. A failure is left for whoever asks for the client. */
  begin(): void {
    this.client().catch(() => {});
  }

  /** Ask again after losing the gateway: an owner that has gone is replaced. */
  async client(): Promise<GatewayClient> {
    const { env } = this.#options;
    if (env.REPRISE_URL) return remoteClient(env.REPRISE_URL.trim(), explicitKey(env));
    if (this.#attachment?.socket.destroyed !== false) {
      this.#attaching ??= this.#attach().finally(() => (this.#attaching = undefined));
      this.#attachment = await this.#attaching;
    }
    const { url, operatorKey } = this.#attachment.owner;
    return new GatewayClient({ url, key: explicitKey(env) ?? operatorKey });
  }

  async readyClient(): Promise<GatewayClient> {
    for (const deadline = Date.now() + READY_TIMEOUT_MS; ; await sleep(READY_POLL_MS)) {
      const client = await this.client();
      try {
        await client.request("GET", "/readyz");
        return client;
      } catch (error) {
        if (!isRefusal(error, "unavailable") || Date.now() > deadline) throw error;
      }
    }
  }

  /** Lets go of the owner, so that the next `client` looks for it afresh. */
  close(): void {
    this.#attachment?.socket.destroy();
  }

  #attach(): Promise<OwnerConnection> {
    const { env, paths, warn } = this.#options;
    return attach(paths(), { env, warn, mayReplace: this.#attachment === undefined });
  }
}
