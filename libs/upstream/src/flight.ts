import { AsyncLocalStorage } from "node:async_hooks";
import type { Json } from "@reprise/util/json";
import { CallClock, type Timeouts } from "./call-clock.ts";
import type { Call } from "./call.ts";

/** A call that has left and has no outcome yet. */
export class Flight {
  readonly call: Call;
  readonly clock: CallClock;
  /** The server has answered the first request, so the tool may be at work whatever happens next. */
  hasBegun = false;
  taskId: Json | undefined;
  readonly #abort = new AbortController();
  readonly #landed = Promise.withResolvers<undefined>();
  readonly #cancel = (): void => this.giveUp("The call was cancelled.");

  constructor(call: Call, timeouts: Timeouts) {
    this.call = call;
    this.clock = new CallClock(timeouts, (reason) => this.giveUp(reason));
    call.signal.addEventListener("abort", this.#cancel);
  }

  /** Fires, with the reason as text, when nobody waits for the answer any more. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get landed(): Promise<undefined> {
    return this.#landed.promise;
  }

  giveUp(reason: string): void {
    this.#abort.abort(reason);
  }

  land(): void {
    this.clock.stop();
    this.call.signal.removeEventListener("abort", this.#cancel);
    this.#landed.resolve(undefined);
  }
}

/** The SDK does not say which call a request or a question belongs to, so this carries it through. */
export const currentFlight: AsyncLocalStorage<Flight> = new AsyncLocalStorage();
