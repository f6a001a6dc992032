import type { CallOutcome, RunEvent, Submission } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Guest, GuestInput, Sandbox, Settlement, Turn } from "@reprise/sandbox";
import { inputsFor, isSteering, MAIN, type StrandInput } from "./inputs.ts";

const UPCOMING_MAX = 32;

interface Strand {
  readonly guest: Guest;
  heldAt?: number | undefined;
  outcome?: CallOutcome | undefined;
}

export interface TakenTurn extends StrandInput {
  readonly turn: Turn;
}

/**
 * A run's program in the sandbox, fed from the journal. Which input comes next depends only on the order of the
 * entries and on the guests' own turns, so feeding it the same journal again repeats the run exactly.
 */
export class Program {
  /** How often each logical node has run. */
  readonly counts: Record<string, number> = Object.create(null);
  readonly #sandbox: Pick<Sandbox, "open">;
  readonly #submission: Submission;
  readonly #strands = new Map<string, Strand>();
  #queue: StrandInput[] = [];
  /** What arrived during a pause. It is given after whatever the pause was used to change. */
  #deferred: StrandInput[] = [];
  #clock = 0;

  constructor(sandbox: Pick<Sandbox, "open">, submission: Submission) {
    this.#sandbox = sandbox;
    this.#submission = submission;
  }

  get hasInput(): boolean {
    return this.#nextIndex() >= 0;
  }

  get heldAt(): number | undefined {
    return this.#strands.get(MAIN)?.heldAt;
  }

  outcomeOf(strand: string): CallOutcome | undefined {
    return this.#strands.get(strand)?.outcome;
  }

  /** `state` is the state just after the event. */
  observe(event: RunEvent, state: RunState): void {
    if (!state.isPaused && !state.outcome && this.#deferred.length > 0) {
      this.#queue = [...this.#queue, ...this.#deferred.splice(0)];
    }
    for (const next of inputsFor(event, state)) {
      (state.isPaused && !isSteering(next.input) ? this.#deferred : this.#queue).push(next);
    }
  }

  /** Gives the next input to its guest. Call it only when `hasInput`, and one at a time. */
  async step(): Promise<TakenTurn> {
    const [next] = this.#queue.splice(this.#nextIndex(), 1);
    if (!next) throw new Error("The program has no input to take.");
    const strand = this.#strands.get(next.strand) ?? this.#open(next.strand);
    // An input that waited behind a hold is older than the one that ended the hold, but time never runs backwards.
    this.#clock = Math.max(this.#clock, next.input.now);
    const input: GuestInput = { ...next.input, now: this.#clock };
    const turn = await strand.guest.step(input, this.#upcomingFor(next.strand));

    const keepsHold = isSteering(input) && input.kind !== "proceed";
    strand.heldAt = turn.heldAt ?? (keepsHold ? strand.heldAt : undefined);
    strand.outcome = turn.outcome ?? strand.outcome;
    if (next.strand === MAIN) {
      for (const [node, count] of Object.entries(turn.counts))
        this.counts[node] = (this.counts[node] ?? 0) + count;
    }
    if (turn.fatal) this.#queue = [];
    return { ...next, turn };
  }

  close(): void {
    this.#queue = [];
    for (const { guest } of this.#strands.values()) guest.close();
  }

  /** The results at the head of the queue. Nothing can come before them unless the strand is held. */
  #upcomingFor(name: string): Settlement[] {
    const upcoming: Settlement[] = [];
    let now = this.#clock;
    for (const { strand, input } of this.#queue) {
      if (strand !== name || input.kind !== "settle" || upcoming.length === UPCOMING_MAX) break;
      now = Math.max(now, input.now);
      upcoming.push({ ...input, now });
    }
    return upcoming;
  }

  #open(name: string): Strand {
    const strand = { guest: this.#sandbox.open(this.#submission.tenant, this.#submission.limits) };
    this.#strands.set(name, strand);
    return strand;
  }

  #nextIndex(): number {
    return this.#queue.findIndex(
      ({ strand, input }) => this.#strands.get(strand)?.heldAt === undefined || isSteering(input),
    );
  }
}
