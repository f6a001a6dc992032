export interface Timeouts {
  /** Since the call left, or since it last reported progress. */
  readonly timeoutMs: number;
  readonly maxTimeoutMs: number;
}

/** A call's time-out. Progress extends it up to the ceiling, and it stands still while a person is asked. */
export class CallClock {
  readonly #timeouts: Timeouts;
  readonly #onTimeout: (reason: string) => void;
  #ceilingAt: number;
  #timer: NodeJS.Timeout | undefined;
  #pauses = 0;
  #pausedAt = 0;
  #isStopped = false;

  constructor(timeouts: Timeouts, onTimeout: (reason: string) => void) {
    this.#timeouts = timeouts;
    this.#onTimeout = onTimeout;
    this.#ceilingAt = performance.now() + Math.max(timeouts.maxTimeoutMs, timeouts.timeoutMs);
    this.#wind(timeouts.timeoutMs, this.#silence);
  }

  extend(): void {
    if (this.#pauses > 0 || this.#isStopped) return;
    const { timeoutMs, maxTimeoutMs } = this.#timeouts;
    const leftMs = this.#ceilingAt - performance.now();
    if (leftMs >= timeoutMs) this.#wind(timeoutMs, this.#silence);
    else
      this.#wind(
        Math.max(leftMs, 0),
        `It was still not done after ${Math.max(maxTimeoutMs, timeoutMs)} ms (maxTimeoutMs).`,
      );
  }

  pause(): void {
    if (this.#pauses++ === 0) this.#pausedAt = performance.now();
    clearTimeout(this.#timer);
  }

  resume(): void {
    if (--this.#pauses > 0) return;
    this.#ceilingAt += performance.now() - this.#pausedAt;
    this.extend();
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  get #silence(): string {
    return `It timed out after ${this.#timeouts.timeoutMs} ms with no answer or progress (timeoutMs).`;
  }

  #wind(afterMs: number, reason: string): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#onTimeout, afterMs, reason);
  }
}
