import type { ServerResponse } from "node:http";
import { RefusedError } from "@reprise/contracts";

const RECHECK_MS = 1000;

/** An issuer or a log that cannot be reached says nothing against the caller. */
function isDenial(error: unknown): boolean {
  return error instanceof RefusedError && error.code !== "unavailable";
}

/**
 * Checks the caller of a request again while it stays open, so that a credential which is revoked or expires takes
 * its streams and waits with it. They are first asked to end, as when the gateway stops, and then cut off.
 */
function reauthorize(response: ServerResponse, check: () => Promise<unknown>, end: () => void): void {
  let isDenied = false;
  const timer = setInterval(() => {
    if (isDenied) return void response.destroy();
    check().catch((error: unknown) => {
      isDenied ||= isDenial(error);
      if (isDenied) end();
    });
  }, RECHECK_MS);
  response.once("close", () => clearInterval(timer));
}

/** The requests that are being answered, so that a stop can cut their waits short and let them finish. */
export class OpenRequests {
  readonly #open = new Set<AbortController>();
  #drained: PromiseWithResolvers<void> | undefined;

  get count(): number {
    return this.#open.size;
  }

  /** The signal aborts when the caller goes away, `authorize` begins to refuse them, or the gateway stops. */
  track(response: ServerResponse, authorize?: () => Promise<unknown>): AbortSignal {
    if (response.closed) return AbortSignal.abort();
    const controller = new AbortController();
    this.#open.add(controller);
    if (this.#drained) controller.abort();
    if (authorize) reauthorize(response, authorize, () => controller.abort());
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
