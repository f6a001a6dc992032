import type { CallOutcome, RunEvent, Submission } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import type { Guest, GuestInput, Sandbox, Settlement, Turn } from "@reprise/sandbox";
import { inputsFor, isSteering, MAIN, type InstanceInput } from "./inputs.ts";

const UPCOMING_MAX = 32;

interface ProgramInstance {
  readonly guest: Guest;
  heldAt?: number | undefined;
  outcome?: CallOutcome | undefined;
}

export interface TakenTurn extends InstanceInput {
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
  readonly #instances = new Map<string, ProgramInstance>();
  #queue: InstanceInput[] = [];
  /** What arrived during a pause. It is given after whatever the pause was used to change. */
  #deferred: InstanceInput[] = [];
  #clock = 0;

  constructor(sandbox: Pick<Sandbox, "open">, submission: Submission) {
    this.#sandbox = sandbox;
    this.#submission = submission;
  }

  get hasInput(): boolean {
    return this.#nextIndex() >= 0;
  }

  get heldAt(): number | undefined {
    return this.#instances.get(MAIN)?.heldAt;
  }

  outcomeOf(instanceId: string): CallOutcome | undefined {
    return this.#instances.get(instanceId)?.outcome;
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
    const instance = this.#instances.get(next.instanceId) ?? this.#open(next.instanceId);
    // An input that waited behind a hold is older than the one that ended the hold, but time never runs backwards.
    this.#clock = Math.max(this.#clock, next.input.now);
    const input: GuestInput = { ...next.input, now: this.#clock };
    const turn = await instance.guest.step(input, this.#upcomingFor(next.instanceId));

    const keepsHold = isSteering(input) && input.kind !== "proceed";
    instance.heldAt = turn.heldAt ?? (keepsHold ? instance.heldAt : undefined);
    instance.outcome = turn.outcome ?? instance.outcome;
    if (next.instanceId === MAIN) {
      for (const [node, count] of Object.entries(turn.counts))
        this.counts[node] = (this.counts[node] ?? 0) + count;
    }
    if (turn.fatal) this.#queue = [];
    return { ...next, turn };
  }

  suspend(): void {
    for (const { guest } of this.#instances.values()) guest.suspend();
  }

  close(): void {
    this.#queue = [];
    for (const { guest } of this.#instances.values()) guest.close();
  }

  /** The results at the head of the queue. Nothing can come before them unless the instance is held. */
  #upcomingFor(id: string): Settlement[] {
    const upcoming: Settlement[] = [];
    let now = this.#clock;
    for (const { instanceId, input } of this.#queue) {
      if (instanceId !== id || input.kind !== "settle" || upcoming.length === UPCOMING_MAX) break;
      now = Math.max(now, input.now);
      upcoming.push({ ...input, now });
    }
    return upcoming;
  }

  #open(id: string): ProgramInstance {
    const instance = { guest: this.#sandbox.open(this.#submission.tenant, this.#submission.limits) };
    this.#instances.set(id, instance);
    return instance;
  }

  #nextIndex(): number {
    return this.#queue.findIndex(
      ({ instanceId, input }) => this.#instances.get(instanceId)?.heldAt === undefined || isSteering(input),
    );
  }
}
