import type { Msg } from "nats";
import { notify } from "../../port/faults.ts";
import type { Stored } from "../../port/port.ts";
import { textOf } from "../../port/text.ts";
import type { Connection, Subscribed } from "../client/connection.ts";
import { isInline, packedOf } from "../stream/blobs.ts";
import { STORED_PREFIX } from "../stream/names.ts";

const ANNOUNCEMENT_WAIT_MS = 25;

/**
 * Follows one subject through the server's announcements of what it has stored. Those can be lost, but each names
 * the message before it, so a gap shows, and is then filled by reading.
 */
export class Follower {
  readonly #connection: Connection;
  readonly #read: (after: number) => Promise<Stored[]>;
  readonly #onMessage: (message: Stored) => void;
  readonly #subscription: Subscribed;
  #seen: number;
  #firstRead: NodeJS.Timeout | undefined;
  #isReading = false;
  #mustRead = false;
  #isStopped = false;

  constructor(
    connection: Connection,
    source: { subject: string; after: number; read: (after: number) => Promise<Stored[]> },
    onMessage: (message: Stored) => void,
  ) {
    this.#connection = connection;
    this.#read = source.read;
    this.#seen = source.after;
    this.#onMessage = onMessage;
    this.#subscription = connection.subscribe(STORED_PREFIX + source.subject, (message) =>
      this.#onAnnouncement(message),
    );
  }

  async catchUp(): Promise<void> {
    this.#mustRead = true;
    if (this.#isReading) return;
    this.#isReading = true;
    try {
      while (this.#mustRead && !this.#isStopped) {
        this.#mustRead = false;
        for (const message of await this.#read(this.#seen)) this.#deliver(message);
      }
    } catch (error) {
      this.#connection.report(error);
    } finally {
      this.#isReading = false;
    }
  }

  /** An announcement shows whether anything came before it, and so makes the read needless. */
  catchUpUnlessAnnounced(): void {
    this.#firstRead = setTimeout(() => void this.catchUp(), ANNOUNCEMENT_WAIT_MS);
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#firstRead);
    this.#subscription.drop();
  }

  #onAnnouncement(message: Msg): void {
    const sequence = Number(message.headers?.get("Nats-Sequence") || NaN);
    const previous = Number(message.headers?.get("Nats-Last-Sequence") || NaN);
    if (sequence <= this.#seen) return;
    clearTimeout(this.#firstRead);
    const isNext = previous <= this.#seen && sequence > this.#seen;
    if (isNext && isInline(packedOf(message))) this.#deliver({ sequence, payload: textOf(message.data) });
    else void this.catchUp();
  }

  #deliver(message: Stored): void {
    if (this.#isStopped || message.sequence <= this.#seen) return;
    this.#seen = message.sequence;
    notify(this.#connection.log, () => this.#onMessage(message));
  }
}
