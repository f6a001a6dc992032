import { SUBSCRIPTION_LEASE_MS } from "@reprise/contracts";
import type { UpstreamClient } from "../call/client.ts";

type Unsubscribe = () => Promise<unknown>;

interface Lease {
  readonly started: Promise<Unsubscribe>;
  readonly expiry: NodeJS.Timeout;
}

/** One session's subscriptions to resources. Each lapses unless it is renewed, so a gateway that dies leaves none. */
export class Subscriptions {
  readonly #client: UpstreamClient;
  readonly #timeout: number;
  readonly #leases = new Map<string, Lease>();

  constructor(client: UpstreamClient, timeoutMs: number) {
    this.#client = client;
    this.#timeout = timeoutMs;
  }

  async renew(uri: string): Promise<void> {
    const lease = this.#leases.get(uri) ?? {
      started: this.#start(uri),
      expiry: setTimeout(() => this.#drop(uri), SUBSCRIPTION_LEASE_MS).unref(),
    };
    this.#leases.set(uri, lease);
    lease.expiry.refresh();
    try {
      await lease.started;
    } catch (error) {
      this.#drop(uri);
      throw error;
    }
  }

  async #start(uri: string): Promise<Unsubscribe> {
    const client = this.#client;
    const timeout = this.#timeout;
    if (!client.isModern) {
      await client.send("resources/subscribe", { uri }, { timeout });
      return () => client.sendDetached("resources/unsubscribe", { uri }, timeout);
    }
    const stream = await client.listen({ resourceSubscriptions: [uri] }, { timeout });
    const lease = this.#leases.get(uri);
    // The next renewal opens another stream.
    void stream.closed.then(() => this.#leases.get(uri) === lease && this.#drop(uri));
    return () => stream.close();
  }

  #drop(uri: string): void {
    const lease = this.#leases.get(uri);
    this.#leases.delete(uri);
    clearTimeout(lease?.expiry);
    lease?.started.then((unsubscribe) => unsubscribe()).catch(() => {});
  }
}
