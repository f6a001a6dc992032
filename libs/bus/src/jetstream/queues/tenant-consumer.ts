import { createInbox, type Msg, nanos } from "nats";
import type { Connection, Subscribed } from "../client/connection.ts";
import { token } from "../stream/names.ts";
import type { Stream } from "../stream/stream.ts";

const PULL_EXPIRES_MS = 3_000;
const PULL_OVERDUE_MS = PULL_EXPIRES_MS + 1_000;
const PULL_EXPIRED_STATUS = 408;
/** The server forgets a consumer that nobody has used for this long. Its messages stay. */
const CONSUMER_IDLE_MS = 3_600_000;

export interface TenantConsumerSettings {
  readonly connection: Connection;
  readonly stream: Stream;
  readonly topic: string;
  readonly leaseMs: number;
}

interface TenantConsumerEvents {
  onMessage(message: Msg): void;
  /** It has no request out, and could make one. */
  onReady(): void;
}

type State = "broken" | "opening" | "ready" | "pulling" | "closed";

/**
 * One tenant's durable consumer of one topic. A request for one message waits at the server, so that a hand-off is
 * delivered the moment it is stored. The client's `consumer.next()` cannot be called off, so a replica that stops
 * would have to wait for it to expire, or leave a message to its lease.
 */
export class TenantConsumer {
  readonly #settings: TenantConsumerSettings;
  readonly #name: string;
  readonly #events: TenantConsumerEvents;
  readonly #inbox: string;
  readonly #subscription: Subscribed;
  #state: State = "broken";
  #pulledAt = 0;
  #creating: Promise<void> | undefined;
  /** When the tenant was last known to have work. */
  activeAt: number = performance.now();

  constructor(settings: TenantConsumerSettings, tenant: string, events: TenantConsumerEvents) {
    this.#settings = settings;
    this.#name = token(tenant);
    this.#events = events;
    this.#inbox = createInbox(settings.connection.inboxPrefix);
    this.#subscription = settings.connection.subscribe(this.#inbox, (message) => this.#receive(message));
  }

  pull(): void {
    if (this.#state !== "ready") return;
    this.#state = "pulling";
    this.#pulledAt = performance.now();
    const { connection, stream } = this.#settings;
    const request = JSON.stringify({ batch: 1, expires: nanos(PULL_EXPIRES_MS) });
    connection.send(`$JS.API.CONSUMER.MSG.NEXT.${stream.name}.${this.#name}`, request, {
      reply: this.#inbox,
    });
  }

  /** Makes sure of the consumer if a request failed or went unanswered, or after a reconnection. */
  async repair({ hasReconnected = false } = {}): Promise<void> {
    const isOverdue = hasReconnected || performance.now() - this.#pulledAt > PULL_OVERDUE_MS;
    if (this.#state !== "broken" && !(this.#state === "pulling" && isOverdue)) return;
    this.#state = "opening";
    try {
      await (this.#creating = this.#createConsumer());
      this.#become("ready");
    } catch (error) {
      this.#become("broken");
      this.#settings.connection.report(error);
    }
  }

  /** Whether some other replica has room for this tenant's work. */
  async hasOtherPullers(): Promise<boolean> {
    const { connection, stream } = this.#settings;
    const info = await connection.api(({ consumers }) => consumers.info(stream.name, this.#name));
    return info.num_waiting > (this.#state === "pulling" ? 1 : 0);
  }

  close(): Promise<void> {
    this.#state = "closed";
    return this.#subscription.drain();
  }

  /** Closes it and deletes the consumer, which this replica may have made again before it heard that its tenant is gone. */
  async remove(): Promise<void> {
    const { connection, stream } = this.#settings;
    await Promise.allSettled([this.close(), this.#creating]);
    await stream.deleteConsumer(this.#name).catch((error: unknown) => connection.report(error));
  }

  /** The client's `consumers.add` asks only to create, which newer servers refuse once the lease time has changed. */
  async #createConsumer(): Promise<void> {
    const { connection, stream, topic, leaseMs } = this.#settings;
    const request = JSON.stringify({
      stream_name: stream.name,
      config: {
        durable_name: this.#name,
        filter_subject: `${topic}.${this.#name}`,
        deliver_policy: "all",
        ack_policy: "explicit",
        ack_wait: nanos(leaseMs),
        max_deliver: -1,
        // With a limit, enough failing messages would block the rest.
        max_ack_pending: -1,
        inactive_threshold: nanos(CONSUMER_IDLE_MS),
      },
    });
    await connection.api(() =>
      connection.request(`$JS.API.CONSUMER.DURABLE.CREATE.${stream.name}.${this.#name}`, request),
    );
  }

  #receive(message: Msg): void {
    if (message.reply) {
      this.activeAt = performance.now();
      this.#events.onMessage(message);
    }
    if (this.#state !== "pulling") return;
    this.#become(message.reply || message.headers?.code === PULL_EXPIRED_STATUS ? "ready" : "broken");
  }

  #become(state: State): void {
    if (this.#state === "closed") return;
    this.#state = state;
    if (state === "ready") this.#events.onReady();
  }
}
