import { TIMER_MS_MAX } from "@reprise/util/waiting";

/** What a run's loop sleeps on: anything that happens rings it, and so does the next deadline. */
export class WakeSignal {
  #isNotified = false;
  #failure: { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;

  get isNotified(): boolean {
    return this.#isNotified;
  }

  notify(): void {
    this.#isNotified = true;
    this.#wake?.();
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    this.notify();
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error;
  }

  reset(): void {
    this.throwIfFailed();
    this.#isNotified = false;
  }

  async wait(deadline: number | undefined): Promise<void> {
    if (this.#isNotified) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = deadline && setTimeout(resolve, Math.min(Math.max(0, deadline - Date.now()), TIMER_MS_MAX));
    this.#wake = resolve;
    await promise;
    this.#wake = undefined;
    clearTimeout(timer);
  }
}
