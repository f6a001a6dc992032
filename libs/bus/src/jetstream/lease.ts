import type { Msg } from "nats";
import { type Packed, packedOf } from "./blobs.ts";
import { type Connection, nanoseconds } from "./connection.ts";

/** Newer servers may put a domain and an account before the stream's name. */
const PLAIN_ACK_TOKENS = 9;

/** One delivery of a hand-off, which is this process's for as long as it is renewed. */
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

  async acknowledgeSurely(): Promise<void> {
    await this.#connection.request(this.#ackSubject, "+ACK");
  }

  giveBack(delayMs = 0): void {
    const delay = delayMs > 0 ? ` ${JSON.stringify({ delay: nanoseconds(delayMs) })}` : "";
    this.#connection.send(this.#ackSubject, `-NAK${delay}`);
  }
}
