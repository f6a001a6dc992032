import { randomBytes } from "node:crypto";
import { limitError, type RunEvent } from "@reprise/contracts";
import type { Journal } from "@reprise/journal";
import { decideExpiries, nextDeadline, type RunState } from "@reprise/run";
import { ReadAhead } from "../calls/read-ahead.ts";
import { WriteChecks } from "../calls/write-checks.ts";
import { Alarm } from "./alarm.ts";
import { CallBoard } from "./call-board.ts";
import type { Engine } from "./engine.ts";
import { Errands } from "./errands.ts";
import { type Draft, JournalWriter } from "./journal-writer.ts";
import { type Move, programMove, questionMoves } from "./next-move.ts";
import { opening } from "./open-decisions.ts";
import { ProgramRunner } from "./program-runner.ts";
import { TurnRecorder } from "./turn-recorder.ts";
import { nextUndo, withdrawals } from "./wind-down.ts";

/** A deadline further off than this is left to the due-time index. It must exceed the sweep's look-ahead. */
const HOLD_MS_MAX = 3000;

/** A run in the hands of this executor, from its claim until it ends or is let go. */
export class HeldRun {
  readonly #engine: Engine;
  readonly #writer: JournalWriter;
  readonly #readAhead: ReadAhead;
  readonly #runner: ProgramRunner;
  readonly #board: CallBoard;
  readonly #alarm = new Alarm();
  readonly #errands: Errands;
  readonly #whenIdle: (() => void)[] = [];
  #isOpen = true;
  #isDraining = false;
  #owesResume = false;

  constructor(engine: Engine, journal: Journal) {
    const { toolbox, shortcuts } = engine;
    const onFault = (error: unknown): void => this.interrupt(error);
    const onEvent = (event: RunEvent, state: RunState): void => this.#observe(event, state);
    const writer = new JournalWriter(journal, engine.journals, engine.signer, { onEvent, onFault });
    const readAhead = new ReadAhead(writer, toolbox);
    const inherited = journal.state.openCalls;
    this.#engine = engine;
    this.#writer = writer;
    this.#readAhead = readAhead;
    this.#errands = new Errands(engine, writer, { onFault, onDone: () => this.#alarm.ring() });
    this.#runner = new ProgramRunner(
      engine.cache.around(engine.sandbox),
      writer,
      new TurnRecorder(writer, toolbox, readAhead),
    );
    this.#board = new CallBoard({
      writer,
      toolbox,
      readAhead,
      writeChecks: new WriteChecks(writer, toolbox, engine.journals),
      shortcuts,
      onFault,
      isDraining: () => this.#isDraining,
      mayStart: ({ id }) => {
        const needsResume = engine.forcesResume && !inherited.has(id);
        this.#owesResume ||= needsResume;
        return !this.#isDraining && !needsResume;
      },
      openDoubt: (call) => this.#errands.openDoubt(call),
      play: (move) => this.#play(move),
      onChange: () => this.#alarm.ring(),
    });
  }

  get state(): RunState {
    return this.#writer.state;
  }

  /** Records what `decide` gives and flushes it. Gives false if the run was let go first. */
  async steer(
    decide: (state: RunState, now: number) => readonly Draft[],
    needsIdle: boolean,
  ): Promise<boolean> {
    const apply = (): boolean => {
      if (this.#isOpen)
        for (const event of decide(this.state, this.#writer.now())) this.#writer.record(event);
      return this.#isOpen;
    };
    const isApplied = await new Promise<boolean>((resolve) => {
      if (!needsIdle || !this.#isOpen) return resolve(apply());
      this.#whenIdle.push(() => resolve(apply()));
      this.#alarm.ring();
    });
    if (isApplied) await this.#writer.flush();
    return isApplied;
  }

  /** Sends nothing new, and lets go once the writes in flight have their outcomes. */
  drain(): void {
    this.#isDraining = true;
    this.#alarm.ring();
  }

  /** Stops at once. `hold` then rejects, and the lease comes back. */
  interrupt(error: unknown): void {
    this.#isDraining = true;
    this.#alarm.fail(error);
    this.#runner.program.close();
  }

  /** `first` begins with the claim. `needsWaking` means that the run was let go although it could go on. */
  async hold(first: readonly Draft[], onClaimed: () => Promise<void>): Promise<{ needsWaking: boolean }> {
    try {
      for (const event of first) this.#writer.record(event);
      const isNew = this.#startIfNew();
      // A new program may start meanwhile, but nothing is sent until the claim is known to stand.
      await Promise.all([
        this.#writer.flush().then(onClaimed),
        this.#board.takeOver(),
        isNew && this.#feedProgram(),
      ]);
      await this.#loop();
      return await this.#letGo();
    } finally {
      this.#close();
      this.#writer.close();
    }
  }

  #startIfNew(): boolean {
    const { seed, isPaused, outcome } = this.state;
    if (seed !== undefined || isPaused || outcome) return false;
    this.#writer.record({ type: "run.started", seed: randomBytes(16).toString("hex") });
    return true;
  }

  /** An interruption also breaks off the program's turn. The alarm keeps the first error, which is the cause. */
  #feedProgram(): Promise<void> {
    return this.#runner.drain().catch((error: unknown) => this.#alarm.fail(error));
  }

  /** Steering can come at any `await`, so there is none between the last look at the state and closing to it. */
  async #loop(): Promise<void> {
    for (;;) {
      this.#alarm.reset();
      await this.#feedProgram();
      this.#alarm.throwIfFailed();
      this.#startIfNew();
      if (!this.#runner.program.hasInput) this.#whenIdle.shift()?.();
      if (!this.#runner.program.hasInput) this.#advance();
      if (this.state.endedAt !== undefined) return this.#close();
      if (this.#runner.program.hasInput || this.#alarm.hasRung || this.#whenIdle.length > 0) continue;
      if (this.#rest()) return this.#close();
      await this.#alarm.wait(nextDeadline(this.state));
    }
  }

  #observe(event: RunEvent, state: RunState): void {
    this.#runner.observe(event, state);
    this.#board.observe(event, state);
    for (const shortcut of this.#engine.shortcuts) shortcut.observe?.(event, state);
    this.#readAhead.observe(event);
    this.#alarm.ring();
  }

  #play(move: Move): void {
    if (move.kind === "record") return this.#writer.record(move.event);
    const { expireAfterMs } = this.#engine.context.config.decisions;
    this.#writer.record(opening(this.state, move.content, this.#writer.now() + expireAfterMs));
  }

  #advance(): void {
    const writer = this.#writer;
    for (const event of decideExpiries(this.state, writer.now())) writer.record(event);
    const { journalBytes } = this.state.submission.limits;
    if (!this.state.outcome && writer.storedBytes > journalBytes) {
      const error = limitError("journalBytes", journalBytes, "The run's journal grew too large");
      writer.record({ type: "run.concluded", outcome: { status: "failed", error } });
    }
    this.#board.advance();
    this.#errands.announceDecisions();
    if (this.state.outcome) return this.#windDown();

    this.#readAhead.fetch();
    for (const move of questionMoves(this.state)) this.#play(move);
    this.#errands.pinCapabilities();
    if (this.#runner.program.hasInput) return;
    const move = programMove(this.state, this.#runner.program, writer.now());
    if (move) this.#play(move);
  }

  #windDown(): void {
    const { sender } = this.#board;
    this.#readAhead.discard();
    for (const event of withdrawals(this.state)) this.#writer.record(event);
    sender.dropReads((call) => call.origin === "undo");
    if (!sender.isIdle || this.#owesResume || this.#isDraining || !this.#errands.gatherUndos()) return;
    const undo = nextUndo(this.state);
    if (undo === undefined) this.#writer.record({ type: "run.ended", counts: this.#runner.counts });
    else if (undo !== "running") this.#errands.requestUndo(undo);
  }

  /** Marks a run that can only wait, and says whether to let it go. */
  #rest(): boolean {
    const { state } = this;
    if (!this.#errands.isIdle || this.#board.isWriting) return false;
    if (this.#isDraining) return this.#board.sender.writesInFlight.size === 0;
    if (this.#owesResume) return this.#board.sender.isIdle;
    if (!state.isWaiting && (state.isPaused || !state.openDecisions.isEmpty())) {
      this.#writer.record({ type: "run.waiting" });
      this.#writer.flushInBackground();
    }
    const deadline = nextDeadline(state) ?? Infinity;
    return this.#board.sender.isIdle && deadline - Date.now() > HOLD_MS_MAX;
  }

  async #letGo(): Promise<{ needsWaking: boolean }> {
    const { dueTimes } = this.#engine.context.bus;
    if (this.state.endedAt !== undefined) {
      await this.#writer.flush();
      return { needsWaking: false };
    }
    this.#readAhead.discard();
    const { tenant, run } = this.state.submission;
    const dueAt = nextDeadline(this.state);
    // The index first: once released, nothing else would ever wake the run.
    if (dueAt !== undefined) await dueTimes.set({ tenant, run, epoch: this.state.epoch, dueAt });
    this.#writer.record({ type: "run.released", counts: this.#runner.counts });
    await this.#writer.flush();
    return { needsWaking: this.#isDraining || this.#owesResume };
  }

  #close(): void {
    this.#isOpen = false;
    this.#errands.close();
    this.#board.sender.dropReads();
    this.#runner.program.close();
    for (const notify of this.#whenIdle.splice(0)) notify();
  }
}
