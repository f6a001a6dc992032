/**
 * Runs a job one at a time for each key. Callers that arrive during a run share the next one, so each caller's
 * promise is of a run that began after it called.
 */
export class CoalescedJobs<Result> {
  readonly #job: (key: string) => Promise<Result>;
  readonly #running = new Map<string, Promise<Result>>();
  readonly #queued = new Map<string, Promise<Result>>();

  constructor(job: (key: string) => Promise<Result>) {
    this.#job = job;
  }

  run(key: string): Promise<Result> {
    const queued = this.#queued.get(key);
    if (queued) return queued;
    const running = this.#running.get(key);
    if (!running) return this.#start(key);
    const begin = (): Promise<Result> => {
      this.#queued.delete(key);
      return this.#start(key);
    };
    const next = running.then(begin, begin);
    this.#queued.set(key, next);
    return next;
  }

  isRunning(key: string): boolean {
    return this.#running.has(key) || this.#queued.has(key);
  }

  /** Resolves when nothing is running or queued. */
  async settled(): Promise<void> {
    while (this.#running.size + this.#queued.size > 0) {
      await Promise.allSettled([...this.#running.values(), ...this.#queued.values()]);
    }
  }

  #start(key: string): Promise<Result> {
    const running = this.#job(key).finally(() => this.#running.delete(key));
    this.#running.set(key, running);
    return running;
  }
}
