import { type CallOutcome, limitError } from "@reprise/contracts";
import type { CallState, RunState } from "@reprise/run";
import { nestsDeeperThan } from "@reprise/util/json";
import pLimit from "p-limit";
import { readIfAllowed } from "../calls/background-read.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { BoundError, PREVIEW_LIMITS } from "./limits.ts";

/** The reads of one preview. They go straight to their servers, so no cache hears of them. */
export class TrialReads {
  readonly #toolbox: Toolbox;
  readonly #cancel = new AbortController();
  readonly #signal: AbortSignal;
  readonly #limit = pLimit(PREVIEW_LIMITS.readsAtOnce);
  #count = 0;
  #bytes = 0;

  constructor(toolbox: Toolbox, signal: AbortSignal) {
    this.#toolbox = toolbox;
    this.#signal = AbortSignal.any([signal, this.#cancel.signal]);
  }

  /** Nothing, if it turns out to need a person. */
  make(state: RunState, read: CallState): Promise<CallOutcome | undefined> {
    const outcome = this.#limit(() => this.#read(state, read));
    // A preview that stops at one read never looks at those after it.
    outcome.catch(() => {});
    return outcome;
  }

  cancel(): void {
    this.#cancel.abort();
  }

  async #read(state: RunState, read: CallState): Promise<CallOutcome | undefined> {
    const { reads, readBytes } = PREVIEW_LIMITS;
    this.#signal.throwIfAborted();
    if (++this.#count > reads) throw new BoundError(`${reads} reads`);
    if (this.#bytes > readBytes) throw new BoundError(`${readBytes} bytes of results`);
    const outcome = await readIfAllowed(this.#toolbox, state, read, this.#signal);
    this.#signal.throwIfAborted();
    if (!outcome) return undefined;
    const { nestingDepth } = state.submission.limits;
    if (nestsDeeperThan(outcome.kind === "value" ? outcome.value : outcome.error.details, nestingDepth))
      return {
        kind: "error",
        error: limitError("nestingDepth", nestingDepth, "A tool's result is nested too deeply"),
      };
    this.#bytes += Buffer.byteLength(JSON.stringify(outcome));
    return outcome;
  }
}
