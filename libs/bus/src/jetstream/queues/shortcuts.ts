import { randomUUID } from "node:crypto";
import { within } from "@reprise/util/waiting";
import type { Queues } from "../../port/port.ts";

const PAYLOAD_CHARS_MAX = 64 * 1024;
/** A publisher waits no longer than this for the handler. */
const WAIT_MS = 100;

/** Spares a brief hand-off its trip through the server, when this process would handle it anyway. */
export class Shortcuts {
  readonly #queues: Pick<Queues, "handleHere">;
  /** By payload: those that took too long, and so are stored while their handlers still run. */
  readonly #overdue = new Map<string, Promise<boolean>>();

  constructor(queues: Pick<Queues, "handleHere">) {
    this.#queues = queues;
  }

  /** Whether the message has been handled. If not, it must be stored. */
  async take(topic: string, tenant: string, payload: string): Promise<boolean> {
    if (payload.length > PAYLOAD_CHARS_MAX) return false;
    const handled = this.#queues.handleHere(topic, { id: randomUUID(), tenant, payload })?.then(
      () => true,
      () => false,
    );
    if (!handled) return false;
    const inTime = await within(handled, WAIT_MS);
    if (inTime !== undefined) return inTime;
    const key = `${topic} ${payload}`;
    this.#overdue.set(key, handled);
    void handled.then(() => this.#overdue.delete(key));
    return false;
  }

  /** For a stored message, so that slow work is not done twice at once. */
  overdue(topic: string, payload: string): Promise<boolean> | undefined {
    return this.#overdue.size > 0 ? this.#overdue.get(`${topic} ${payload}`) : undefined;
  }
}
