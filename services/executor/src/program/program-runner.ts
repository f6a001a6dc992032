import type { RunError, RunEvent } from "@reprise/contracts";
import { countOf, evolve, initialState, type RunState } from "@reprise/run";
import { type Sandbox, SandboxLostError } from "@reprise/sandbox";
import { giveWayIfLarge } from "@reprise/util/slicing";
import type { JournalWriter } from "../journal/journal-writer.ts";
import { Program } from "./program.ts";
import { DivergenceError, TurnFilter } from "./turn-filter.ts";
import type { TurnRecorder } from "./turn-recorder.ts";

const SANDBOX_LOSSES_MAX = 8;

/** A program that has been told all of these events, and has not yet taken a step. */
export function programAfter(
  sandbox: Pick<Sandbox, "open">,
  events: readonly RunEvent[],
  { submission }: RunState,
): Program {
  const program = new Program(sandbox, submission);
  observeAll(program, events, initialState(submission));
  return program;
}

function observeAll(program: Program, events: readonly RunEvent[], before: RunState): void {
  let state = before;
  for (const event of events) {
    state = evolve(state, event);
    program.observe(event, state);
  }
}

/** A program between two holds of its run. It is a replay that has stopped part of the way. */
export interface SuspendedProgram {
  /** `history` begins with the events that it has been told. */
  resume(history: readonly RunEvent[]): { program: Program; filter: TurnFilter };
  close(): void;
}

function suspend(
  program: Program,
  filter: TurnFilter,
  eventsTold: number,
  state: RunState,
): SuspendedProgram {
  program.suspend();
  return {
    resume(history) {
      observeAll(program, history.slice(eventsTold), state);
      return { program, filter };
    },
    close: () => program.close(),
  };
}

/** Runs a program as far as its journal lets it. Resuming is running from the first entry, or from where it was suspended. */
export class ProgramRunner {
  readonly #sandbox: Pick<Sandbox, "open">;
  readonly #writer: JournalWriter;
  readonly #recorder: TurnRecorder;
  #program: Program;
  #filter: TurnFilter;
  #isCaughtUp = false;
  #losses = 0;

  constructor(
    sandbox: Pick<Sandbox, "open">,
    writer: JournalWriter,
    recorder: TurnRecorder,
    suspended?: SuspendedProgram,
  ) {
    this.#sandbox = sandbox;
    this.#writer = writer;
    this.#recorder = recorder;
    const resumed = suspended?.resume(writer.history);
    this.#program = resumed?.program ?? programAfter(sandbox, writer.history, writer.state);
    this.#filter = resumed?.filter ?? new TurnFilter();
  }

  get program(): Program {
    return this.#program;
  }

  /** A run that is ended from outside is not replayed first, so the journal may know more than the program. */
  get counts(): Record<string, number> {
    const journalled = this.#writer.state.counts;
    const counted = Object.entries(this.#program.counts).map(([node, n]) => [
      node,
      Math.max(n, countOf(this.#writer.state, node)),
    ]);
    return { ...journalled, ...Object.fromEntries(counted) };
  }

  observe(event: RunEvent, state: RunState): void {
    if (state.outcome) this.#program.close();
    else this.#program.observe(event, state);
  }

  /** Only between turns, and once nothing more will be recorded. */
  suspend(): SuspendedProgram {
    return suspend(this.#program, this.#filter, this.#writer.history.length, this.#writer.state);
  }

  /** Gives the program its inputs until it has had them all. */
  async drain(): Promise<void> {
    while (!this.#writer.state.outcome) {
      try {
        return await this.#feed();
      } catch (error) {
        this.#recover(error);
      }
    }
  }

  async #feed(): Promise<void> {
    while (this.#program.hasInput) {
      const taken = await this.#program.step();
      await giveWayIfLarge(taken.turn);
      const activity = this.#filter.newActivityOf(taken, this.#writer.state);
      await giveWayIfLarge(activity.requests);
      await this.#recorder.record(taken, activity, !this.#isCaughtUp && this.#program.hasInput);
    }
    if (!this.#isCaughtUp && !this.#writer.state.outcome) this.#filter.assertCaughtUp(this.#writer.state);
    this.#isCaughtUp = true;
  }

  #recover(error: unknown): void {
    // An abort closes the guest in mid-turn.
    if (this.#writer.state.outcome) return;
    if (error instanceof DivergenceError) {
      return this.#fail({ name: error.name, message: `The run cannot be resumed. ${error.message}` });
    }
    if (!(error instanceof SandboxLostError)) throw error;
    if (++this.#losses >= SANDBOX_LOSSES_MAX) {
      return this.#fail({
        name: "Error",
        message: `The sandbox was lost ${this.#losses} times. ${error.message}`,
      });
    }
    this.#program.close();
    this.#program = programAfter(this.#sandbox, this.#writer.history, this.#writer.state);
    this.#filter = new TurnFilter();
    this.#isCaughtUp = false;
  }

  #fail(error: RunError): void {
    this.#writer.record({ type: "run.concluded", outcome: { status: "failed", error } });
  }
}
