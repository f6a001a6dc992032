import { within } from "@reprise/util/waiting";

/** One allowance of time for several waits in a row. */
export class Deadline {
  readonly #at: number;

  constructor(waitMs: number) {
    this.#at = performance.now() + waitMs;
  }

  get leftMs(): number {
    return Math.max(this.#at - performance.now(), 0);
  }

  /** Gives nothing if the deadline comes first. The work itself goes on. */
  wait<Value>(work: Promise<Value>): Promise<Value | undefined> {
    return within(work, this.leftMs);
  }
}
