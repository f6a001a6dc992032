import { type ConsumerInfo, createInbox, type Msg } from "nats";
import { API_ERRORS, type Connection, isApiError, nanoseconds, type Subscribed } from "./connection.ts";
import { token } from "./names.ts";

const PULL_EXPIRES_MS = 3_000;
const PULL_OVERDUE_MS = PULL_EXPIRES_MS + 1_000;
const PULL_EXPIRED_STATUS = 408;
/** The server forgets a consumer that nobody has used for this long. Its messages stay. */
const CONSUMER_IDLE_MS = 3_600_000;

export interface LaneSettings {
  readonly connection: Connection;
  readonly stream: string;
  readonly topic: string;
  readonly leaseMs: number;
}

export interface LaneEvents {
  onMessage(message: Msg): void;
  /** It has no request out, and could make one. */
  onReady(): void;
}

type State = "broken" | "opening" | "ready" | "pulling" | "closed";

/**
 * One tenant's durable consumer of one topic. A request for one message waits at the server, so that a hand-off is
 * delivered the moment it is stored.
 */
export class Lane {
  readonly #settings: LaneSettings;
  readonly #name: string;
  readonly #events: LaneEvents;
  readonly #inbox = createInbox();
  readonly #subscription: Subscribed;
  #state: State = "broken";
  #pulledAt = 0;
  #creating: Promise<void> | undefined;
  /** When the tenant was last known to have work. */
  activeAt: number = performance.now();

  constructor(settings: LaneSettings, tenant: string, events: LaneEvents) {
    this.#settings = settings;
    this.#name = token(tenant);
    this.#events = events;
    this.#subscription = settings.connection.subscribe(this.#inbox, (message) => this.#receive(message));
  }

  pull(): void {
    if (this.#state !== "ready") return;
    this.#state = "pulling";
    this.#pulledAt = performance.now();
    const { connection, stream } = this.#settings;
    const request = JSON.stringify({ batch: 1, expires: nanoseconds(PULL_EXPIRES_MS) });
    connection.send(`$JS.API.CONSUMER.MSG.NEXT.${stream}.${this.#name}`, request, { reply: this.#inbox });
  }

  /** Makes sure of the consumer if a request failed or went unanswered, or after a reconnection. */
  async mend({ hasReconnected = false } = {}): Promise<void> {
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
  async hasOtherTakers(): Promise<boolean> {
    const { connection, stream } = this.#settings;
    const info = await connection.api<ConsumerInfo>(`CONSUMER.INFO.${stream}.${this.#name}`);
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
    await connection.api(`CONSUMER.DELETE.${stream}.${this.#name}`).catch((error: unknown) => {
      if (!isApiError(error, API_ERRORS.noConsumer)) connection.report(error);
    });
  }

  async #createConsumer(): Promise<void> {
    const { connection, stream, topic, leaseMs } = this.#settings;
    await connection.api(`CONSUMER.DURABLE.CREATE.${stream}.${this.#name}`, {
      stream_name: stream,
      config: {
        durable_name: this.#name,
        filter_subject: `${topic}.${this.#name}`,
        deliver_policy: "all",
        ack_policy: "explicit",
        ack_wait: nanoseconds(leaseMs),
        max_deliver: -1,
        // With a limit, enough failing messages would block the rest.
        max_ack_pending: -1,
        inactive_threshold: nanoseconds(CONSUMER_IDLE_MS),
      },
    });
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
