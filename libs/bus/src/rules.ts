// The limits and policies that both adapters share.
import { RefusedError } from "@reprise/contracts";
import type { ConsumeOptions, DueRun, Subject } from "./port.ts";

export const PAYLOAD_BYTES_MAX = 256 * 1024 * 1024;
export const RECORD_BYTES_MAX = 512 * 1024;
const NAME_BYTES_MAX = 128;
export const DUPLICATE_WINDOW_MS = 120_000;

const RETRY_FIRST_MS = 100;
const RETRY_MAX_MS = 5_000;

/** How long a message rests after its handler rejected on this attempt. */
export function retryDelayMs(attempt: number): number {
  return Math.min(RETRY_FIRST_MS * 2 ** (attempt - 1), RETRY_MAX_MS);
}

function checkSize(what: string, text: string, bytesMax: number): void {
  const bytes = Buffer.byteLength(text);
  if (bytes <= bytesMax) return;
  throw new RefusedError("too_large", `${what} has ${bytes} bytes; the event log's limit is ${bytesMax}.`);
}

export function checkPayload(payload: string): void {
  checkSize("The message", payload, PAYLOAD_BYTES_MAX);
}

export function checkRecord(value: string): void {
  checkSize("The record", value, RECORD_BYTES_MAX);
}

/** Tenants, keys and run ids may be any short text. */
export function checkName(what: string, name: string): void {
  if (name !== "" && name.isWellFormed() && Buffer.byteLength(name) <= NAME_BYTES_MAX) return;
  throw new RefusedError("invalid_request", `A ${what} must be text of 1 to ${NAME_BYTES_MAX} bytes.`);
}

export function checkSubject({ tenant, key }: Subject): void {
  checkName("tenant", tenant);
  if (key !== undefined) checkName("key", key);
}

export function checkDueRun({ tenant, run, dueAt }: DueRun): void {
  checkName("tenant", tenant);
  checkName("run id", run);
  if (!Number.isFinite(dueAt))
    throw new RefusedError("invalid_request", "A due time must be a finite number.");
}

/** Counts each tenant's running handlers, and says whose turn it is. */
export class Turns {
  readonly #running = new Map<string, number>();

  begin(tenant: string): void {
    this.#running.set(tenant, this.running(tenant) + 1);
  }

  end(tenant: string): void {
    const left = this.running(tenant) - 1;
    if (left === 0) this.#running.delete(tenant);
    else this.#running.set(tenant, left);
  }

  running(tenant: string): number {
    return this.#running.get(tenant) ?? 0;
  }

  /**
   * Running handlers are never interrupted, so a tenant that finds every slot taken borrows from the reserve. It
   * borrows no more than an equal share of the slots, nor more than it leaves for the next tenant to come.
   */
  admits(tenant: string, busy: number, { concurrency, reserve = 0 }: ConsumeOptions): boolean {
    if (busy < concurrency) return true;
    const own = this.running(tenant);
    const share = own === 0 ? 1 : Math.floor(concurrency / this.#running.size);
    return own < Math.min(share, concurrency + reserve - busy);
  }

  /** The tenant with the fewest running, and among equals the first. So slow handlers win no extra share. */
  next(waiting: Iterable<string>): string | undefined {
    let best: string | undefined;
    for (const tenant of waiting) {
      if (this.running(tenant) === 0) return tenant;
      if (best === undefined || this.running(tenant) < this.running(best)) best = tenant;
    }
    return best;
  }
}
