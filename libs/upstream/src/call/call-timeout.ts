export interface Timeouts {
  /** Since the call left, or since it last reported progress. */
  readonly timeoutMs: number;
  readonly maxTimeoutMs: number;
}

/** A call's time-out. Progress extends it up to the ceiling, and it stands still while a person is asked. */
export class CallTimeout {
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
    this.#schedule(timeouts.timeoutMs, this.#idleReason);
  }

  extend(): void {
    if (this.#pauses > 0 || this.#isStopped) return;
    const { timeoutMs, maxTimeoutMs } = this.#timeouts;
    const leftMs = this.#ceilingAt - performance.now();
    if (leftMs >= timeoutMs) this.#schedule(timeoutMs, this.#idleReason);
    else
      this.#schedule(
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

  get #idleReason(): string {
    return `It timed out after ${this.#timeouts.timeoutMs} ms with no answer or progress (timeoutMs).`;
  }

  #schedule(afterMs: number, reason: string): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#onTimeout, afterMs, reason);
  }
}
