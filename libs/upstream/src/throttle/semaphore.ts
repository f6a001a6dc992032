/** A first-come, first-served semaphore whose waiters can leave the queue. */
export class Semaphore {
  #size: number;
  #taken = 0;
  readonly #waiting = new Set<() => void>();

  constructor(count: number) {
    this.#size = count;
  }

  get size(): number {
    return this.#size;
  }

  get taken(): number {
    return this.#taken;
  }

  /** Those who hold a slot keep it. */
  resize(count: number): void {
    this.#size = count;
    this.#admit();
  }

  /** Gives false, and holds nothing, if the signal fires first. */
  acquire(signal: AbortSignal): boolean | Promise<boolean> {
    if (signal.aborted) return false;
    if (this.#taken < this.#size) {
      this.#taken += 1;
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
    this.#taken -= 1;
    this.#admit();
  }

  #admit(): void {
    for (const admit of this.#waiting) {
      if (this.#taken >= this.#size) return;
      this.#taken += 1;
      admit();
    }
  }
}
