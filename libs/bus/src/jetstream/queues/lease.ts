import { type Msg, nanos } from "nats";
import type { Connection } from "../client/connection.ts";
import { type Packed, packedOf } from "../stream/blobs.ts";

/** Newer servers may put a domain and an account before the stream's name. */
const PLAIN_ACK_TOKENS = 9;

/**
 * One delivery of a hand-off, which is this process's for as long as it is renewed. The client makes a `JsMsg` only
 * for its own pulls, and sends its `ackAck` only once.
 */
export class Lease {
  readonly id: string;
  readonly tenant: string;
  readonly attempt: number;
  readonly packed: Packed;
  readonly receivedAt: number = performance.now();
  readonly #connection: Connection;
  readonly #ackSubject: string;

  constructor(connection: Connection, tenant: string, message: Msg) {
    this.#connection = connection;
    this.#ackSubject = message.reply ?? "";
    const tokens = this.#ackSubject.split(".");
    const [deliveries, sequence, , storedAt] = tokens.slice(tokens.length === PLAIN_ACK_TOKENS ? 4 : 6);
    this.id = `${sequence}-${storedAt}`;
    this.tenant = tenant;
    this.attempt = Number(deliveries);
    this.packed = packedOf(message);
  }

  renew(): void {
    this.#connection.send(this.#ackSubject, "+WPI");
  }

  /** If this is lost the message comes again, which handlers expect. */
  acknowledge(): void {
    this.#connection.send(this.#ackSubject, "+ACK");
  }

  async acknowledgeConfirmed(): Promise<void> {
    await this.#connection.api(() => this.#connection.request(this.#ackSubject, "+ACK"));
  }

  release(delayMs = 0): void {
    const delay = delayMs > 0 ? ` ${JSON.stringify({ delay: nanos(delayMs) })}` : "";
    this.#connection.send(this.#ackSubject, `-NAK${delay}`);
  }
}
