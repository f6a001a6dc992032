import { randomBytes } from "node:crypto";
import { setImmediate as nextTurnOfLoop } from "node:timers/promises";
import { limitError, type RunEvent } from "@reprise/contracts";
import type { Journal } from "@reprise/journal";
import { awaitsAnswer, decideExpiries, decideReferral, nextDeadline, type RunState } from "@reprise/run";
import { within } from "@reprise/util/waiting";
import { ReadAhead } from "../calls/read-ahead.ts";
import { type NewEvent, JournalWriter } from "../journal/journal-writer.ts";
import { Repeats } from "../mending/repeats.ts";
import { awaitsReview } from "../replanning/review-plan.ts";
import { ProgramRunner } from "../program/program-runner.ts";
import { TurnRecorder } from "../program/turn-recorder.ts";
import { ReadIndex } from "../writes/read-index.ts";
import { WriteChecks } from "../writes/write-checks.ts";
import { BackgroundWork } from "./background-work.ts";
import { CallScheduler } from "./call-scheduler.ts";
import { decisionOpenedEvent } from "./decisions.ts";
import type { RunDependencies } from "./dependencies.ts";
import { type Action, programAction, questionActions } from "./next-action.ts";
import { WakeSignal } from "./wake-signal.ts";
import { nextUndo, withdrawals } from "./wind-down.ts";

/** A deadline further off than this is left to the due-time index. It must exceed the sweep's look-ahead. */
const HOLD_MS_MAX = 3000;
/** What follows a claim waits no longer than this for a program's first turn. */
const FIRST_TURN_WAIT_MS = 20;

/** A run in the hands of this executor, from its claim until it ends or is let go. */
export class ActiveRun {
  readonly #dependencies: RunDependencies;
  readonly #journal: Journal;
  readonly #reads: ReadIndex;
  readonly #writer: JournalWriter;
  readonly #readAhead: ReadAhead;
  readonly #runner: ProgramRunner;
  readonly #scheduler: CallScheduler;
  readonly #wakeSignal = new WakeSignal();
  readonly #background: BackgroundWork;
  readonly #whenIdle: (() => void)[] = [];
  #isOpen = true;
  #isDraining = false;
  #mustResume = false;
  #isSuspended = false;

  constructor(dependencies: RunDependencies, journal: Journal) {
    const { toolbox, readCaches } = dependencies;
    const onFault = (error: unknown): void => this.interrupt(error);
    const onEvent = (event: RunEvent, state: RunState): void => this.#observe(event, state);
    const writer = new JournalWriter(journal, dependencies.journals, dependencies.signer, {
      onEvent,
      onFault,
    });
    const readAhead = new ReadAhead(writer, toolbox);
    const kept = dependencies.suspended.take(journal);
    this.#reads = kept?.reads ?? new ReadIndex();
    const writeChecks = new WriteChecks(writer, toolbox, dependencies.journals, this.#reads);
    const inherited = journal.state.openCalls;
    this.#dependencies = dependencies;
    this.#journal = journal;
    this.#writer = writer;
    this.#readAhead = readAhead;
    this.#background = new BackgroundWork(dependencies, writer, {
      onFault,
      onDone: () => this.#wakeSignal.notify(),
    });
    this.#runner = new ProgramRunner(
      dependencies.sandbox,
      writer,
      new TurnRecorder(
        writer,
        toolbox,
        readAhead,
        new Repeats(dependencies.journals, dependencies.bus.records),
      ),
      kept?.program,
    );
    this.#scheduler = new CallScheduler({
      writer,
      toolbox,
      readAhead,
      checkWrite: (call, tool, signal) => writeChecks.check(call, tool, signal),
      readCaches,
      onFault,
      isDraining: () => this.#isDraining,
      mayStart: ({ id }) => {
        const needsResume = dependencies.forcesResume && !inherited.has(id);
        this.#mustResume ||= needsResume;
        return !this.#isDraining && !needsResume;
      },
      openDoubt: (call) => this.#background.openDoubt(call),
      reuse: (call) => this.#background.reuse(call),
      perform: (action) => this.#perform(action),
      onChange: () => this.#wakeSignal.notify(),
    });
  }

  get state(): RunState {
    return this.#writer.state;
  }

  /** Records what `decide` gives and flushes it. Gives false if the run was let go first. */
  async steer(
    decide: (state: RunState, now: number) => readonly NewEvent[],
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
      this.#wakeSignal.notify();
    });
    if (isApplied) await this.#writer.flush();
    return isApplied;
  }

  /** Sends nothing new, and lets go once the writes in flight have their outcomes. */
  drain(): void {
    this.#isDraining = true;
    this.#wakeSignal.notify();
  }

  /** Stops at once. `hold` then rejects, and the lease comes back. */
  interrupt(error: unknown): void {
    // The program now belongs to the run's next holder.
    if (this.#isSuspended) return;
    this.#isDraining = true;
    this.#wakeSignal.fail(error);
    this.#writer.stopWaitingForRoom();
    this.#runner.program.close();
  }

  /** `first` holds the claim. `needsWaking` means that the run was let go although it could go on. */
  async hold(first: readonly NewEvent[], onClaimed: () => Promise<void>): Promise<{ needsWaking: boolean }> {
    let isReleased = false;
    try {
      for (const event of first) this.#writer.record(event);
      const firstTurn = this.#startIfNew() ? this.#takeFirstTurn() : undefined;
      if (firstTurn) await within(firstTurn, FIRST_TURN_WAIT_MS);
      // Nothing is sent until the claim is known to stand.
      await Promise.all([this.#writer.flush().then(onClaimed), this.#scheduler.takeOver(), firstTurn]);
      await this.#loop();
      const released = await this.#letGo();
      isReleased = true;
      return released;
    } finally {
      this.#close();
      this.#writer.close();
      if (isReleased && this.#mayGoOnHere) this.#suspend();
      else this.#runner.program.close();
    }
  }

  get #mayGoOnHere(): boolean {
    return !this.state.outcome && !this.#isDraining && !this.#dependencies.forcesResume;
  }

  #suspend(): void {
    this.#isSuspended = true;
    this.#dependencies.suspended.keep({
      journal: this.#journal,
      program: this.#runner.suspend(),
      reads: this.#reads,
    });
  }

  /** A write waits for the log anyway, so the intents of a program that begins with writes share the claim's append. */
  async #takeFirstTurn(): Promise<void> {
    await this.#feedProgram();
    const { openCalls, openWrites, outcome } = this.state;
    if (outcome || openWrites.size === 0 || openWrites.size < openCalls.size) return;
    this.#scheduler.advance();
    await nextTurnOfLoop();
  }

  #startIfNew(): boolean {
    const { seed, inheritedSeed, isPaused, outcome } = this.state;
    if (seed !== undefined || isPaused || outcome) return false;
    this.#writer.record({ type: "run.started", seed: inheritedSeed ?? randomBytes(16).toString("hex") });
    return true;
  }

  /** An interruption also breaks off the program's turn. The signal keeps the first error, which is the cause. */
  #feedProgram(): Promise<void> {
    return this.#runner.drain().catch((error: unknown) => this.#wakeSignal.fail(error));
  }

  /** Steering can come at any `await`, so there is none between the last look at the state and closing to it. */
  async #loop(): Promise<void> {
    for (;;) {
      this.#wakeSignal.reset();
      await this.#feedProgram();
      this.#wakeSignal.throwIfFailed();
      this.#startIfNew();
      if (!this.#runner.program.hasInput) this.#whenIdle.shift()?.();
      if (!this.#runner.program.hasInput) this.#advance();
      if (this.state.endedAt !== undefined) return this.#close();
      if (this.#runner.program.hasInput || this.#wakeSignal.isNotified || this.#whenIdle.length > 0) continue;
      if (this.#rest()) return this.#close();
      await this.#wakeSignal.wait(nextDeadline(this.state));
    }
  }

  #observe(event: RunEvent, state: RunState): void {
    this.#runner.observe(event, state);
    this.#scheduler.observe(event, state);
    for (const readCache of this.#dependencies.readCaches) readCache.observe?.(event, state);
    this.#readAhead.observe(event);
    this.#wakeSignal.notify();
  }

  #perform(action: Action): void {
    if (action.kind === "record") return this.#writer.record(action.event);
    const { expireAfterMs } = this.#dependencies.decisions;
    this.#writer.record(decisionOpenedEvent(this.state, action.content, this.#writer.now() + expireAfterMs));
  }

  #advance(): void {
    const writer = this.#writer;
    for (const event of decideExpiries(this.state, writer.now())) writer.record(event);
    const { journalBytes } = this.state.submission.limits;
    if (!this.state.outcome && writer.storedBytes > journalBytes) {
      const error = limitError("journalBytes", journalBytes, "The run's journal grew too large");
      writer.record({ type: "run.concluded", outcome: { status: "failed", error } });
    }
    this.#scheduler.advance();
    if (this.state.submission.options.checkpointModel !== undefined) this.#consultModel();
    this.#background.announceDecisions();
    if (this.state.outcome) return this.#windDown();

    this.#readAhead.fetch();
    for (const action of questionActions(this.state)) this.#perform(action);
    this.#background.pinCapabilities();
    if (this.#runner.program.hasInput) return;
    const action = programAction(this.state, this.#runner.program, writer.now(), () =>
      this.#background.waitsForTimers(),
    );
    if (action && (!awaitsReview(this.state, action) || this.#background.reviewPlan())) this.#perform(action);
  }

  #consultModel(): void {
    for (const event of decideReferral(this.state, this.#writer.now())) this.#writer.record(event);
    this.#background.askModel();
  }

  #windDown(): void {
    const { sender } = this.#scheduler;
    this.#readAhead.discard();
    for (const event of withdrawals(this.state)) this.#writer.record(event);
    sender.dropReads((call) => call.origin === "undo");
    if (!sender.isIdle || this.#mustResume || this.#isDraining || !this.#background.gatherUndos()) return;
    const undo = nextUndo(this.state);
    if (undo === "running") return;
    if (undo) this.#background.requestUndo(undo);
    else if (this.#background.noteFailure())
      this.#writer.record({ type: "run.ended", counts: this.#runner.counts });
  }

  /** Marks a run that can only wait, and says whether to let it go. */
  #rest(): boolean {
    const { state } = this;
    if (!this.#background.isIdle || this.#scheduler.isWriting) return false;
    if (this.#isDraining) return this.#scheduler.sender.writesInFlight.size === 0;
    if (this.#mustResume) return this.#scheduler.sender.isIdle;
    if (!state.isWaiting && (state.isPaused || awaitsAnswer(state))) {
      this.#writer.record({ type: "run.waiting" });
      this.#writer.flushInBackground();
    }
    const deadline = nextDeadline(state) ?? Infinity;
    return this.#scheduler.sender.isIdle && deadline - Date.now() > HOLD_MS_MAX;
  }

  async #letGo(): Promise<{ needsWaking: boolean }> {
    const { dueTimes } = this.#dependencies.bus;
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
    return { needsWaking: this.#isDraining || this.#mustResume };
  }

  #close(): void {
    this.#isOpen = false;
    this.#background.close();
    this.#scheduler.sender.dropReads();
    for (const notify of this.#whenIdle.splice(0)) notify();
  }
}
