import type { ServerResponse } from "node:http";
import { watchStanding } from "./standing.ts";

/** The requests that are being answered, so that a stop can cut their waits short and let them finish. */
export class OpenRequests {
  readonly #open = new Set<AbortController>();
  #drained: PromiseWithResolvers<void> | undefined;

  get count(): number {
    return this.#open.size;
  }

  /** The signal aborts when the caller goes away, `authorise` begins to refuse them, or the gateway stops. */
  track(response: ServerResponse, authorise?: () => Promise<unknown>): AbortSignal {
    if (response.closed) return AbortSignal.abort();
    const controller = new AbortController();
    this.#open.add(controller);
    if (this.#drained) controller.abort();
    if (authorise) watchStanding(response, authorise, () => controller.abort());
    response.once("close", () => {
      if (!response.writableFinished) controller.abort();
      this.#open.delete(controller);
      if (this.#open.size === 0) this.#drained?.resolve();
    });
    return controller.signal;
  }

  /** Resolves once every request has been answered, or the time is up. */
  async drain(timeoutMs: number): Promise<void> {
    this.#drained ??= Promise.withResolvers();
    if (this.#open.size === 0) return;
    for (const controller of this.#open) controller.abort();
    const timer = setTimeout(this.#drained.resolve, timeoutMs);
    await this.#drained.promise;
    clearTimeout(timer);
  }
}
