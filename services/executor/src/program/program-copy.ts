import type { RunEvent } from "@reprise/contracts";
import { evolve, initialState, type RunState } from "@reprise/run";
import type { Sandbox } from "@reprise/sandbox";
import type { NewEvent } from "../journal/journal-writer.ts";
import { Program, type TakenTurn } from "./program.ts";
import { type NewRequest, TurnFilter } from "./turn-filter.ts";
import { otherEvents } from "./turn-recorder.ts";

export interface CopiedTurn extends TakenTurn {
  /** Those that the journal does not hold. */
  readonly newRequests: readonly NewRequest[];
}

/**
 * A second run of a program on its journal, to learn what it would do next. Its own entries stay in memory, and
 * nothing that it asks for is sent. It is also given the results that came after the run had its outcome.
 */
export class ProgramCopy implements Disposable {
  readonly program: Program;
  readonly #filter = new TurnFilter();
  readonly #history: RunEvent[];
  #state: RunState;

  /** It goes on from `state`, which is the fold of `events`, or that with something set aside. */
  constructor(sandbox: Pick<Sandbox, "open">, events: readonly RunEvent[], state: RunState) {
    this.program = new Program(sandbox, state.submission);
    this.#history = [...events];
    this.#state = state;
    let folded = initialState(state.submission);
    for (const event of events) {
      const isTold = !folded.outcome || event.type === "call.settled";
      folded = evolve(folded, event);
      if (isTold) this.program.observe(event, { ...folded, outcome: undefined });
    }
  }

  get state(): RunState {
    return this.#state;
  }

  get history(): readonly RunEvent[] {
    return this.#history;
  }

  record(newEvent: NewEvent, notBefore = 0): void {
    const event: RunEvent = { ...newEvent, at: Math.max(this.#now(), notBefore) };
    this.#state = evolve(this.#state, event);
    this.#history.push(event);
    this.program.observe(event, this.#state);
  }

  /** Moves the copy's clock on to its next timer. Gives when that was due, or nothing if it has none. */
  fireNextTimer(): number | undefined {
    const { next } = this.#state.timers;
    if (next) this.record({ type: "timer.fired", call: next.call }, next.dueAt);
    return next?.dueAt;
  }

  /** Runs it until it has had all its inputs. Every request is recorded but a call, which needs a verdict. */
  async *turns(): AsyncGenerator<CopiedTurn> {
    while (this.program.hasInput) {
      const taken = await this.program.step();
      const { requests: newRequests } = this.#filter.newActivityOf(taken, this.#state);
      for (const request of newRequests) {
        if ("path" in request) continue;
        for (const event of otherEvents(request, this.#state, this.#now())) this.record(event);
      }
      yield { ...taken, newRequests };
    }
  }

  async catchUp(): Promise<void> {
    const turns = this.turns();
    while (!(await turns.next()).done);
  }

  [Symbol.dispose](): void {
    this.program.close();
  }

  #now(): number {
    return Math.max(Date.now(), this.#state.updatedAt);
  }
}
