const MINUTE_MS = 60_000;
/** Speculation is judged on this many reads at a time. */
const SAMPLE_READS = 10;
const HIT_RATE_MIN = 0.4;
const FIRST_PAUSE_MS = 30_000;
const PAUSE_MS_MAX = 30 * MINUTE_MS;

/** Whether a tenant may have one more read fetched: within its budget, and only while that pays. */
export class SpeculationBudget {
  readonly #readsPerMinute: number;
  #spentAt: number[] = [];
  #sample = { reads: 0, hits: 0 };
  #nextPauseMs = FIRST_PAUSE_MS;
  #pausedUntil = 0;

  constructor(readsPerMinute: number) {
    this.#readsPerMinute = readsPerMinute;
  }

  isOpen(now: number): boolean {
    this.#spentAt = this.#spentAt.filter((at) => now - at < MINUTE_MS);
    return now >= this.#pausedUntil && this.#spentAt.length < this.#readsPerMinute;
  }

  spend(now: number): void {
    this.#spentAt.push(now);
  }

  /** Gives the end of the pause, if this outcome starts one. Each bad sample in a row doubles it. */
  record(isHit: boolean, now: number): number | undefined {
    const { reads, hits } = (this.#sample = {
      reads: this.#sample.reads + 1,
      hits: this.#sample.hits + Number(isHit),
    });
    if (reads < SAMPLE_READS) return undefined;
    this.#sample = { reads: 0, hits: 0 };
    if (hits / reads >= HIT_RATE_MIN) {
      this.#nextPauseMs = FIRST_PAUSE_MS;
      return undefined;
    }
    this.#pausedUntil = now + this.#nextPauseMs;
    this.#nextPauseMs = Math.min(2 * this.#nextPauseMs, PAUSE_MS_MAX);
    return this.#pausedUntil;
  }
}
