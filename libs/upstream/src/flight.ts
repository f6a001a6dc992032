import { AsyncLocalStorage } from "node:async_hooks";
import { CallClock, type Timeouts } from "./call-clock.ts";
import type { Call } from "./call.ts";

/** A call that has left and has no outcome yet. */
export class Flight {
  readonly call: Call;
  readonly clock: CallClock;
  readonly #abort = new AbortController();
  readonly #landed = Promise.withResolvers<undefined>();
  #answers = 0;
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

  /** Gives what to call when the stream of the request that is now leaving has ended. */
  watchRequest(): () => void {
    const awaited = this.#answers;
    // A reply is handed over in microtasks, so after one turn of the loop it has either come or never will.
    return () =>
      setImmediate(() => {
        if (this.#answers === awaited) this.giveUp("The connection was lost before the answer came.");
      });
  }

  /** A request has ended. There are several when the server asks for input. */
  noteAnswer(): void {
    this.#answers += 1;
  }

  land(): void {
    this.noteAnswer();
    this.clock.stop();
    this.call.signal.removeEventListener("abort", this.#cancel);
    this.#landed.resolve(undefined);
  }
}

/** The SDK does not say which call a request or a question belongs to, so this carries it through. */
export const currentFlight: AsyncLocalStorage<Flight> = new AsyncLocalStorage();
