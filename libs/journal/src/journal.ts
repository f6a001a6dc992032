import type { Stored } from "@reprise/bus";
import type { RunEvent, RunRef, Submission } from "@reprise/contracts";
import { evolve, foldRun, type RunState } from "@reprise/run";
import { type FoldedBatch, foldOfAppendInFlight } from "./appends-in-flight.ts";
import { decodeBatch } from "./batch.ts";
import { writesMadeIn } from "./summary.ts";
import { checkNotErased } from "./tombstone.ts";

interface JournalHead {
  /** Of the latest batch on the log, for compare-and-set. */
  readonly sequence: number;
  readonly hash: string;
  readonly bytes: number;
}

function read(payload: string): Omit<FoldedBatch, "state"> & { readonly state?: RunState } {
  const folded = foldOfAppendInFlight(payload);
  if (folded) return folded;
  const { hash, body } = decodeBatch(payload);
  return { hash, previous: body.previous, events: body.events };
}

/** A run's journal as far as it has been read. Everything in it is on the log, unless it is a draft. */
export class Journal {
  readonly ref: RunRef;
  readonly #events: RunEvent[];
  #state: RunState;
  #head: JournalHead;
  #writesMade: number;

  constructor(
    events: readonly RunEvent[],
    head: JournalHead,
    state: RunState = foldRun(events),
    writesMade: number = writesMadeIn(events, state),
  ) {
    this.#events = [...events];
    this.#state = state;
    this.#head = head;
    this.#writesMade = writesMade;
    this.ref = { tenant: this.#state.submission.tenant, run: this.#state.submission.run };
  }

  /** A journal that is not on the log yet. Its first append stores it, if nobody else has opened it by then. */
  static draft(submission: Submission): Journal {
    const submitted: RunEvent = { type: "run.submitted", at: submission.at, submission };
    return new Journal([submitted], { sequence: 0, hash: "", bytes: 0 });
  }

  static startingWith({ sequence, payload }: Stored): Journal {
    checkNotErased(payload);
    const { hash, events, state } = read(payload);
    return new Journal(events, { sequence, hash, bytes: payload.length }, state);
  }

  get events(): readonly RunEvent[] {
    return this.#events;
  }

  get state(): RunState {
    return this.#state;
  }

  get head(): JournalHead {
    return this.#head;
  }

  /** Also those that were undone later. */
  get writesMade(): number {
    return this.#writesMade;
  }

  /** It advances apart from this one. */
  copy(): Journal {
    return new Journal(this.#events, this.#head, this.#state, this.#writesMade);
  }

  /** Takes in the next batch from the log. One that it already has is ignored. */
  absorb({ sequence, payload }: Stored): void {
    if (sequence <= this.#head.sequence) return;
    checkNotErased(payload);
    const { hash, previous, events, state } = read(payload);
    if (previous !== this.#head.hash) {
      throw new Error(
        `The journal of run ${this.ref.run} has a broken chain at entry ${this.#events.length}.`,
      );
    }
    const head = { sequence, hash, bytes: this.#head.bytes + payload.length };
    this.advance(events, state ?? events.reduce(evolve, this.#state), head);
  }

  /** Takes in a batch that this process appended and has already folded. */
  advance(events: readonly RunEvent[], state: RunState, head: JournalHead): void {
    for (const event of events) this.#events.push(event);
    this.#writesMade += writesMadeIn(events, state);
    this.#state = state;
    this.#head = head;
  }
}
