/** How long a worker is kept after its last use. */
export const IDLE_MS = 60_000;

/** Calls back once no work has been under way for `IDLE_MS`. */
export class IdleTimer {
  readonly #onIdle: () => void;
  #underWay = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(onIdle: () => void) {
    this.#onIdle = onIdle;
  }

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    clearTimeout(this.#timer);
    this.#underWay++;
    try {
      return await work();
    } finally {
      if (--this.#underWay === 0) this.#timer = setTimeout(this.#onIdle, IDLE_MS).unref();
    }
  }
}
