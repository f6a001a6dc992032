import type { Bus, Signals, Stop, Stored, Streams, Subject } from "@reprise/bus";
import type { RunEvent, RunRef, Submission } from "@reprise/contracts";
import { evolve, foldRun, type RunState, statusOf } from "@reprise/run";
import { giveWayIfLarge, Slicer } from "@reprise/util/slicing";
import { whileAppending } from "./appends-in-flight.ts";
import { encodeBatch, type Seal } from "./batch.ts";
import { Continuations } from "./continuations.ts";
import { indexClosedDecisions, indexDecisions } from "./decision-index.ts";
import { Journal } from "./journal.ts";
import { Offers } from "./offers.ts";
import { announceChange } from "./run-changes.ts";
import { indexRun } from "./run-index.ts";
import { type ListRequest, RunList, type RunPage } from "./run-list.ts";
import { journalSubject } from "./subjects.ts";
import { summaryToStore, writesMadeIn } from "./summary.ts";
import { checkNotErased } from "./tombstone.ts";

interface AppendOptions {
  /** The fold of the events, if the caller already has it. */
  readonly state?: RunState;
  /** Signs the batch if it ends the run. */
  readonly sign?: (hash: string) => Seal;
}

interface WaitOptions {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
}

async function absorbAll(journal: Journal, batches: readonly Stored[]): Promise<void> {
  const slicer = new Slicer();
  for (const batch of batches) {
    await slicer.spend(batch.payload.length);
    journal.absorb(batch);
  }
}

/** Reads and appends runs' journals on the event log. */
export class Journals {
  readonly continuations: Continuations;
  readonly offers: Offers;
  readonly #streams: Streams;
  readonly #signals: Signals;
  readonly #list: RunList;

  constructor(bus: Pick<Bus, "streams" | "signals">) {
    this.#streams = bus.streams;
    this.#signals = bus.signals;
    this.#list = new RunList(bus.streams, (ref) => this.load(ref));
    this.offers = new Offers(bus.streams);
    this.continuations = new Continuations(bus.streams, (ref) => this.load(ref));
  }

  /** Starts the run's journal, or gives the one that is already there. */
  open(submission: Submission, ...following: readonly RunEvent[]): Promise<Journal> {
    return this.create([{ type: "run.submitted", at: submission.at, submission }, ...following]);
  }

  async create(events: readonly RunEvent[]): Promise<Journal> {
    const state = foldRun(events);
    const head = await this.#appendFirst(events, state);
    if (head) return new Journal(events, head, state);
    const existing = await this.load(state.submission);
    if (!existing)
      throw new Error(`The journal of run ${state.submission.run} vanished while it was opened.`);
    return existing;
  }

  /** Gives nothing if the run has a journal already. */
  async #appendFirst(
    events: readonly RunEvent[],
    state: RunState,
    sign?: AppendOptions["sign"],
  ): Promise<Journal["head"] | undefined> {
    const summary = summaryToStore(state, writesMadeIn(events, state));
    const status = statusOf(state);
    const { text, hash } = await encodeBatch({ previous: null, status, summary, events, sign });
    if (!state.openDecisions.isEmpty()) await indexDecisions(this.#streams, undefined, state);
    // The index entry leaves first: one without a journal is passed over, but a journal without one is unlisted.
    const [, appended] = await Promise.all([
      indexRun(this.#streams, state.submission),
      whileAppending(text, { previous: null, hash, events, state }, () =>
        this.#streams.append(journalSubject(state.submission), text, { after: 0 }),
      ),
    ]);
    if (appended.kind === "conflict") return undefined;
    announceChange(this.#signals, undefined, state);
    return { sequence: appended.sequence, hash, bytes: text.length };
  }

  /** Like every way of reading a journal, it throws `ErasedRunError` for a run that was erased. */
  async load(ref: RunRef): Promise<Journal | undefined> {
    const [first, ...rest] = await this.#read(ref);
    if (!first) return undefined;
    await giveWayIfLarge(first.payload);
    const journal = Journal.startingWith(first);
    await absorbAll(journal, rest);
    return journal;
  }

  /** Reads what others have appended since. */
  async refresh(journal: Journal): Promise<void> {
    await absorbAll(journal, await this.#read(journal.ref, journal.head.sequence));
  }

  /** Appends one batch, all or nothing. Gives false, and changes nothing, if another writer came first. */
  async append(journal: Journal, events: readonly RunEvent[], options: AppendOptions = {}): Promise<boolean> {
    const { head, state: before } = journal;
    const state = options.state ?? events.reduce(evolve, journal.state);
    const sign = state.endedAt === undefined ? undefined : options.sign;
    if (head.sequence === 0) {
      const first = await this.#appendFirst([...journal.events, ...events], state, sign);
      if (first) journal.advance(events, state, first);
      return first !== undefined;
    }
    const summary = summaryToStore(state, journal.writesMade + writesMadeIn(events, state));
    const { text, hash } = await encodeBatch({
      previous: head.hash,
      status: statusOf(state),
      summary,
      events,
      sign,
    });
    const subject = journalSubject(journal.ref);
    if (state.openDecisions !== before.openDecisions) await indexDecisions(this.#streams, before, state);
    const appended = await whileAppending(text, { previous: head.hash, hash, events, state }, () =>
      this.#streams.append(subject, text, { after: head.sequence }),
    );
    const sequence =
      appended.kind === "conflict"
        ? await this.#ownEarlierTry(subject, head.sequence, text)
        : appended.sequence;
    if (sequence === undefined) return false;
    journal.advance(events, state, { sequence, hash, bytes: head.bytes + text.length });
    if (state.openDecisions !== before.openDecisions) indexClosedDecisions(this.#streams, before, state);
    announceChange(this.#signals, before, state);
    return true;
  }

  /** An append whose acknowledgement was lost looks like a conflict when it is tried again. */
  async #ownEarlierTry(subject: Subject, after: number, text: string): Promise<number | undefined> {
    const [next] = await this.#streams.read(subject, { after, limit: 1 });
    return next?.payload === text ? next.sequence : undefined;
  }

  /** Keeps a journal up to date, and calls back after each batch. */
  follow(journal: Journal, onChange: () => void, onError: (error: unknown) => void = () => {}): Stop {
    return this.#streams.follow(journalSubject(journal.ref), journal.head.sequence, (batch) => {
      try {
        journal.absorb(batch);
      } catch (error) {
        return onError(error);
      }
      onChange();
    });
  }

  /**
   * Gives the journal once `isDone` holds, or as it is when the time is up: nothing, if it still does not exist.
   * Pass a journal that is already at hand to spare reading it again.
   */
  async waitFor(
    run: RunRef | Journal,
    isDone: (state: RunState) => boolean,
    options: WaitOptions,
  ): Promise<Journal | undefined> {
    const journal = run instanceof Journal ? run : await this.load(run);
    return journal && isDone(journal.state) ? journal : this.watch(journal ?? run, isDone, options);
  }

  /** Like `waitFor`, but asks `isDone` after every batch that is not at hand, old ones too. It suits a new run. */
  async watch(
    run: RunRef | Journal,
    isDone: (state: RunState) => boolean,
    { timeoutMs, signal }: WaitOptions,
  ): Promise<Journal | undefined> {
    let journal = run instanceof Journal ? run : undefined;
    if (timeoutMs <= 0 || signal?.aborted) return journal;

    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const onBatch = (batch: Stored): void => {
      try {
        if (journal) journal.absorb(batch);
        else journal = Journal.startingWith(batch);
        if (isDone(journal.state)) resolve();
      } catch (error) {
        reject(error);
      }
    };
    const giveUp = (): void => resolve();
    const subject = journalSubject(run instanceof Journal ? run.ref : run);
    const stop = this.#streams.follow(subject, journal?.head.sequence ?? 0, onBatch, {
      expectsNew: !journal,
    });
    const timer = setTimeout(giveUp, timeoutMs);
    signal?.addEventListener("abort", giveUp);
    try {
      await promise;
      return journal;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", giveUp);
      await stop();
    }
  }

  /** Newest first. */
  list(tenant: string, request: ListRequest): Promise<RunPage> {
    return this.#list.page(tenant, request);
  }

  /** The journal exactly as it is stored, for export and audit. Empty if there is no such run. */
  async batches(ref: RunRef): Promise<string[]> {
    return (await this.#read(ref)).map(({ payload }) => payload);
  }

  /** An erasure that is under way has left some of the batches before its tombstone. */
  async #read(ref: RunRef, after = 0): Promise<Stored[]> {
    const batches = await this.#streams.read(journalSubject(ref), { after });
    checkNotErased(batches.at(-1)?.payload);
    return batches;
  }
}
