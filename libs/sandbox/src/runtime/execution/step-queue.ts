// Which step of a task list may start next. It runs nothing itself.
import type { WireStep } from "../../wire/messages.ts";
import { append, dictionary, each, min } from "../core/intrinsics.ts";

export interface QueuedStep {
  readonly step: WireStep;
  /** Its place in the list. */
  readonly index: number;
  readonly layer: number;
  /** How many of its dependencies have yet to end. */
  blockers: number;
}

/** The steps of one plan version that have not started. */
export class StepQueue {
  readonly #dependents = dictionary<QueuedStep[]>();
  /** Those with no blockers, last in the list first, so that the next to start is cheap to take. */
  readonly #ready: QueuedStep[] = [];

  /** `willEnd` tells the steps that are running or waiting from those that have ended or are gone. */
  constructor(waiting: readonly QueuedStep[], willEnd: (id: string) => boolean) {
    for (let at = waiting.length - 1; at >= 0; at--) {
      const queued = waiting[at]!;
      each(queued.step.dependsOn, (id) => {
        if (!willEnd(id)) return;
        queued.blockers += 1;
        append((this.#dependents[id] ??= []), queued);
      });
      if (queued.blockers === 0) this.#makeReady(queued);
    }
  }

  noteEnded(id: string): void {
    each(this.#dependents[id] ?? [], (queued) => {
      if (--queued.blockers === 0) this.#makeReady(queued);
    });
  }

  /** The first ready step, in list order, that is wanted. */
  take(isWanted: (queued: QueuedStep) => boolean): QueuedStep | undefined {
    const ready = this.#ready;
    let at = ready.length - 1;
    while (at >= 0 && !isWanted(ready[at]!)) at--;
    if (at < 0) return undefined;
    const taken = ready[at];
    for (; at < ready.length - 1; at++) ready[at] = ready[at + 1]!;
    ready.length -= 1;
    return taken;
  }

  lowestReadyLayer(): number | undefined {
    let lowest: number | undefined;
    each(this.#ready, ({ layer }) => (lowest = min(layer, lowest ?? layer)));
    return lowest;
  }

  #makeReady(queued: QueuedStep): void {
    const ready = this.#ready;
    let at = ready.length;
    for (; at > 0 && ready[at - 1]!.index < queued.index; at--) ready[at] = ready[at - 1]!;
    ready[at] = queued;
  }
}
