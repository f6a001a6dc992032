/** A first-come, first-served semaphore whose waiters can leave the queue. */
export class Slots {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(count: number) {
    this.#free = count;
  }

  /** Gives false, and holds nothing, if the signal fires first. */
  take(signal: AbortSignal): boolean | Promise<boolean> {
    if (signal.aborted) return false;
    if (this.#free > 0) {
      this.#free -= 1;
      return true;
    }
    return new Promise((resolve) => {
      const settle = (isAdmitted: boolean): void => {
        this.#waiting.delete(admit);
        signal.removeEventListener("abort", leave);
        resolve(isAdmitted);
      };
      const admit = (): void => settle(true);
      const leave = (): void => settle(false);
      this.#waiting.add(admit);
      signal.addEventListener("abort", leave);
    });
  }

  release(): void {
    const [next] = this.#waiting;
    if (next) next();
    else this.#free += 1;
  }
}
