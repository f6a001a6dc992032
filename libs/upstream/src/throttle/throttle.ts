// How many calls one server gets at once: none while it has asked for a pause, and fewer for a time afterwards.
import { pause } from "@reprise/util/waiting";
import { Semaphore } from "./semaphore.ts";

/** For a server that names no time. It doubles with each refusal in a row. */
const PAUSE_FIRST_MS = 500;
const PAUSE_GUESSED_MAX_MS = 16_000;
/** Rather than wait longer than this, a call fails at once. */
const PAUSE_AWAITED_MAX_MS = 300_000;
/** So that a mistaken header does not shut a server out until Reprise is restarted. */
const PAUSE_MAX_MS = 3_600_000;
/** After each such time without a refusal, twice as many calls may go at once. */
const RECOVERY_MS = 10_000;
const CHECK_EVERY_MS = 250;

interface Waiter {
  /** By `performance.now()`. */
  readonly deadline: number;
  readonly signal?: AbortSignal | null | undefined;
  /** Called again and again during a pause. It ends the wait by throwing. */
  readonly check?: (() => void | Promise<void>) | undefined;
}

/** A date is measured against the server's own clock, which may differ from ours. */
export function retryAfterMs(headers: Headers, now: number): number | undefined {
  const value = headers.get("retry-after")?.trim() ?? "";
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  const waitMs = Date.parse(value) - (Date.parse(headers.get("date") ?? "") || now);
  return Number.isNaN(waitMs) ? undefined : Math.max(waitMs, 0);
}

export function isBusy({ status, headers }: Response): boolean {
  return status === 429 || (status === 503 && headers.has("retry-after"));
}

export class Throttle {
  readonly #concurrency: number;
  readonly #slots: Semaphore;
  readonly #stopping: AbortSignal;
  #pausedUntil = 0;
  #refusals = 0;
  #status = 429;
  #recovery: NodeJS.Timeout | undefined;

  constructor(concurrency: number, stopping: AbortSignal) {
    this.#stopping = stopping;
    this.#concurrency = concurrency;
    this.#slots = new Semaphore(concurrency);
  }

  get isPaused(): boolean {
    return this.#leftMs > 0;
  }

  get problem(): string {
    const seconds = Math.max(Math.ceil(this.#leftMs / 1000), 0);
    return `It is busy (HTTP ${this.#status}). It takes no calls for another ${seconds} s.`;
  }

  noteResponse(response: Response): void {
    if (!isBusy(response)) {
      if (!this.isPaused) this.#refusals = 0;
      return;
    }
    // Calls that left together are refused together, and that counts once.
    if (!this.isPaused) {
      this.#refusals += 1;
      this.#slots.resize(Math.max(Math.floor(Math.min(this.#slots.size, this.#slots.taken) / 2), 1));
    }
    const guessMs = Math.min(PAUSE_FIRST_MS * 2 ** Math.max(this.#refusals - 1, 0), PAUSE_GUESSED_MAX_MS);
    const pauseMs = Math.min(retryAfterMs(response.headers, Date.now()) || guessMs, PAUSE_MAX_MS);
    this.#pausedUntil = Math.max(this.#pausedUntil, performance.now() + pauseMs);
    this.#status = response.status;
    this.#recoverIn(this.#leftMs + RECOVERY_MS);
  }

  /** Gives false if the signal fires or Reprise stops, and at once if the pause is too long to wait for. */
  async waitOut({ deadline, signal, check }: Waiter): Promise<boolean> {
    while (this.isPaused && !signal?.aborted) {
      const isTooLong = this.#leftMs > PAUSE_AWAITED_MAX_MS || this.#pausedUntil > deadline;
      if (isTooLong || this.#stopping.aborted) return false;
      await pause(Math.min(this.#leftMs, CHECK_EVERY_MS), signal ?? undefined);
      if (this.isPaused) await check?.();
    }
    return !signal?.aborted;
  }

  /** Takes a slot outside any pause. Gives false, and holds nothing, as `waitOut` does. */
  async enter(waiter: Waiter & { readonly signal: AbortSignal }): Promise<boolean> {
    for (;;) {
      if (this.isPaused && !(await this.waitOut(waiter))) return false;
      if (!(await this.#slots.acquire(waiter.signal))) return false;
      if (!this.isPaused) return true;
      this.#slots.release();
    }
  }

  leave(): void {
    this.#slots.release();
  }

  get #leftMs(): number {
    return this.#pausedUntil - performance.now();
  }

  #recoverIn(delayMs: number): void {
    clearTimeout(this.#recovery);
    this.#recovery = setTimeout(() => {
      this.#slots.resize(Math.min(2 * this.#slots.size, this.#concurrency));
      if (this.#slots.size < this.#concurrency) this.#recoverIn(RECOVERY_MS);
    }, delayMs).unref();
  }
}
