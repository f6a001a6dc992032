import { waitingForRoom } from "@reprise/bus";
import type { RunEvent } from "@reprise/contracts";
import type { Journal, Journals, Signer } from "@reprise/journal";
import { evolve, type RunState } from "@reprise/run";
import { isLarge } from "@reprise/util/slicing";

/** An event whose time the writer fills in. */
export type NewEvent = RunEvent extends infer Event
  ? Event extends RunEvent
    ? Omit<Event, "at">
    : never
  : never;

// Long enough for a result to share an append with the program's next intent.
const FLUSH_DELAY_MS = 3;
// Long enough for a program to work through a batch of reads, which a crash would only make it send again.
const ROUTINE_FLUSH_DELAY_MS = 20;
// A successful append proves the lease only while it is fresh. After a freeze the log must be asked again.
const LEASE_PROOF_MS = 1000;

/** Another executor has claimed the run. This one must send and write nothing more. */
export class EvictedError extends Error {
  override readonly name = "EvictedError";
}

/** Every run ends with an abort, whose default reason would capture a stack trace. */
const GAVE_UP = new Error("The run no longer waits for room on the log.");

function isRoutine(event: RunEvent, state: RunState): boolean {
  if (event.type === "call.requested" || event.type === "call.settled")
    return state.calls.get(event.call)?.effect === "read";
  return event.type === "task.started" || event.type === "task.finished" || event.type === "layer.finished";
}

export interface WriterListener {
  onEvent(event: RunEvent, state: RunState): void;
  onFault(error: unknown): void;
}

/** The holder's end of a journal. Events take effect at once and reach the log in batches, in order. */
export class JournalWriter {
  readonly #journal: Journal;
  readonly #journals: Journals;
  readonly #signer: Signer;
  readonly #listener: WriterListener;
  readonly #history: RunEvent[];
  readonly #givingUp = new AbortController();
  #state: RunState;
  #stateBeforeLast: RunState;
  #buffer: RunEvent[] = [];
  #lastAppend: Promise<void> = Promise.resolve();
  #nextAppend: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #timerDelayMs = 0;
  #provenAt = 0;
  #isClosed = false;

  constructor(journal: Journal, journals: Journals, signer: Signer, listener: WriterListener) {
    this.#journal = journal;
    this.#journals = journals;
    this.#signer = signer;
    this.#listener = listener;
    this.#history = [...journal.events];
    this.#state = journal.state;
    this.#stateBeforeLast = journal.state;
  }

  /** Ahead of the log by whatever has not been flushed. */
  get state(): RunState {
    return this.#state;
  }

  get storedBytes(): number {
    return this.#journal.head.bytes;
  }

  /** Never earlier than the latest entry, whichever machine wrote that. */
  now(): number {
    return Math.max(Date.now(), this.#state.updatedAt);
  }

  /** Every event so far, flushed or not. */
  get history(): readonly RunEvent[] {
    return this.#history;
  }

  record(newEvent: NewEvent): void {
    const event: RunEvent = { ...newEvent, at: this.now() };
    this.#stateBeforeLast = this.#state;
    this.#state = evolve(this.#state, event);
    this.#history.push(event);
    this.#buffer.push(event);
    this.#flushWithin(isRoutine(event, this.#state) ? ROUTINE_FLUSH_DELAY_MS : FLUSH_DELAY_MS);
    this.#listener.onEvent(event, this.#state);
  }

  /** Resolves once all that has been recorded is on the log. After one failure every flush fails. */
  flush(): Promise<void> {
    if (this.#buffer.length > 0 && !this.#nextAppend) {
      this.#nextAppend = this.#lastAppend.then(() => this.#append());
      this.#lastAppend = this.#nextAppend;
    }
    return this.#lastAppend;
  }

  flushInBackground(): void {
    this.flush().catch((error: unknown) => this.#listener.onFault(error));
  }

  /** Flushes, and makes sure that the run was still this executor's an instant ago. */
  async flushUnderLease(): Promise<void> {
    await this.flush();
    if (!this.#isClosed && performance.now() - this.#provenAt <= LEASE_PROOF_MS) return;
    this.record({ type: "run.renewed" });
    await this.flush();
  }

  /** Drops what was not flushed, and refuses to flush again. */
  close(): void {
    clearTimeout(this.#timer);
    this.#isClosed = true;
    this.stopWaitingForRoom();
  }

  /** From now on, a flush fails if the log is full. */
  stopWaitingForRoom(): void {
    this.#givingUp.abort(GAVE_UP);
  }

  #flushWithin(delayMs: number): void {
    if (this.#timer && this.#timerDelayMs <= delayMs) return;
    clearTimeout(this.#timer);
    this.#timerDelayMs = delayMs;
    this.#timer = setTimeout(() => this.#flushAfterInput(), delayMs);
  }

  /** A busy process runs its timers before it reads its input, where the next intent may be waiting. */
  #flushAfterInput(): void {
    const timer = this.#timer;
    setImmediate(() => {
      if (this.#timer === timer && !this.#isClosed) this.flushInBackground();
    });
  }

  async #append(): Promise<void> {
    if (this.#isClosed) throw new EvictedError("The run has been let go.");
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#nextAppend = undefined;
    const batch = this.#buffer;
    this.#buffer = [];
    const state = this.#state;
    // Lists and quotas read a run's last batch for its status, so the one that it rests on is kept small.
    const last = batch.at(-1)?.type;
    if ((last === "run.ended" || last === "run.released") && batch.length > 1 && isLarge(batch))
      await this.#appendBatch(batch.splice(0, batch.length - 1), this.#stateBeforeLast);
    await this.#appendBatch(batch, state);
  }

  async #appendBatch(batch: readonly RunEvent[], state: RunState): Promise<void> {
    // Taken before the append, because a freeze may come between the log's acknowledgement and our reading it.
    const startedAt = performance.now();
    const append = () => this.#journals.append(this.#journal, batch, { state, sign: this.#signer.sign });
    // To give the run up would lose the outcome of a write, and leave it in doubt.
    if (!(await waitingForRoom(this.#givingUp.signal, append))) {
      // Nobody else appends to a claimed journal, except to claim it.
      throw new EvictedError("Another executor has claimed the run.");
    }
    this.#provenAt = startedAt;
  }
}
