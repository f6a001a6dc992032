import { AsyncLocalStorage } from "node:async_hooks";
import type { Json } from "@reprise/util/json";
import { CallTimeout, type Timeouts } from "./call-timeout.ts";
import type { ToolCall } from "./call.ts";

/** A call that has left and has no outcome yet. */
export class ActiveCall {
  readonly call: ToolCall;
  readonly timeout: CallTimeout;
  /** The server has answered the first request, so the tool may be at work whatever happens next. */
  hasBegun = false;
  taskId: Json | undefined;
  readonly #abort = new AbortController();
  readonly #settled = Promise.withResolvers<undefined>();
  readonly #cancel = (): void => this.giveUp("The call was cancelled.");

  constructor(call: ToolCall, timeouts: Timeouts) {
    this.call = call;
    this.timeout = new CallTimeout(timeouts, (reason) => this.giveUp(reason));
    call.signal.addEventListener("abort", this.#cancel);
  }

  /** Fires, with the reason as text, when nobody waits for the answer any more. */
  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get settled(): Promise<undefined> {
    return this.#settled.promise;
  }

  giveUp(reason: string): void {
    this.#abort.abort(reason);
  }

  settle(): void {
    this.timeout.stop();
    this.call.signal.removeEventListener("abort", this.#cancel);
    this.#settled.resolve(undefined);
  }
}

/** The SDK does not say which call a request or a question belongs to, so this carries it through. */
export const currentCall: AsyncLocalStorage<ActiveCall> = new AsyncLocalStorage();
