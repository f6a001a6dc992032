import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { CoalescedJobs } from "./coalesced-jobs.ts";

const RETRY_AFTER_MS = 2000;
/** Requests that keep coming put the work off for this long at most. */
const POSTPONED_MS_MAX = 3000;

/** Work for each tenant that nobody waits for: a burst of requests is done once, at its end, and a failure is tried again. */
export class DebouncedJobs {
  readonly #jobs: CoalescedJobs<void>;
  readonly #timers = new Map<string, { readonly timer: NodeJS.Timeout; readonly since: number }>();
  readonly #delayMs: number;
  #isStopped = false;

  constructor(options: { delayMs: number; logger: Logger }, job: (tenant: string) => Promise<void>) {
    this.#delayMs = options.delayMs;
    const failing = new Set<string>();
    this.#jobs = new CoalescedJobs(async (tenant) => {
      try {
        if (!this.#isStopped) await job(tenant);
        failing.delete(tenant);
      } catch (error) {
        if (this.#isStopped) return;
        // Once for each outage, however long it lasts.
        if (!failing.has(tenant))
          options.logger.warn({ tenant }, `Learning is behind: ${messageWithCauses(error)}`);
        failing.add(tenant);
        this.schedule(tenant, RETRY_AFTER_MS);
      }
    });
  }

  schedule(tenant: string, delayMs = this.#delayMs): void {
    if (this.#isStopped) return;
    const waiting = this.#timers.get(tenant);
    if (waiting) {
      if (Date.now() - waiting.since + delayMs <= POSTPONED_MS_MAX) waiting.timer.refresh();
      return;
    }
    const timer = setTimeout(() => {
      this.#timers.delete(tenant);
      void this.#jobs.run(tenant);
    }, delayMs);
    this.#timers.set(tenant, { timer: timer.unref(), since: Date.now() });
  }

  /** A job that is running must be interrupted by other means. */
  stop(): Promise<void> {
    this.#isStopped = true;
    for (const { timer } of this.#timers.values()) clearTimeout(timer);
    return this.#jobs.settled();
  }
}
