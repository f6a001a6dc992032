import { TIMER_MS_MAX } from "@reprise/util/waiting";

/** What a run's loop sleeps on: anything that happens rings it, and so does the next deadline. */
export class Alarm {
  #hasRung = false;
  #failure: { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;

  get hasRung(): boolean {
    return this.#hasRung;
  }

  ring(): void {
    this.#hasRung = true;
    this.#wake?.();
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    this.ring();
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  reset(): void {
    this.throwIfFailed();
    this.#hasRung = false;
  }

  async wait(deadline: number | undefined): Promise<void> {
    if (this.#hasRung) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    const delayMs = Math.max(0, (deadline ?? Infinity) - Date.now());
    const timer = setTimeout(resolve, Math.min(delayMs, TIMER_MS_MAX));
    this.#wake = resolve;
    await promise;
    this.#wake = undefined;
    clearTimeout(timer);
  }
}
