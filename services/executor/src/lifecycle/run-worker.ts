import { randomUUID } from "node:crypto";
import { setImmediate as nextTurnOfLoop } from "node:timers/promises";
import { type Bus, type Delivery, NoReplyError } from "@reprise/bus";
import { handOffs, type MessageOf, type RunRef, RUNTIME_VERSION } from "@reprise/contracts";
import { type Journal, unlessErased } from "@reprise/journal";
import type { Logger } from "@reprise/platform/logging";
import type { Meter, Span, Tracer } from "@reprise/platform/telemetry";
import { type RunState, traceOf } from "@reprise/run";
import { LRUCache } from "lru-cache";
import { type NewEvent, EvictedError } from "../journal/journal-writer.ts";
import { ActiveRun } from "../run/active-run.ts";
import type { RunDependencies } from "../run/dependencies.ts";
import { holderQuery } from "./holder-query.ts";
import { holdSpan, reportHold, startCounting } from "./telemetry.ts";
import { wake } from "./wake.ts";

const STALLED_CLAIMS_MAX = 10;
const HOLDER_PING_MS = 1000;
const BACKSTOP_MS = 15_000;
const FAULTS_KEPT_MAX = 1000;
const EXPECTED = { max: 64, maxSize: 2 * 1024 * 1024, ttl: 1000, ttlAutopurge: true };

/** A journal that is at hand, with the entries of its plan if those are to be appended with the claim. */
interface Expected {
  readonly journal: Journal;
  readonly planning: readonly NewEvent[];
}

const keyOf = ({ tenant, run }: RunRef): string => `${tenant}.${run}`;

/** A claim clears the entry before its own. An older one was left, or written again, by an executor that was cut off. */
function isObsolete(dueEpoch: number, state: RunState | undefined): boolean {
  return !state || state.endedAt !== undefined || dueEpoch < state.epoch - 1;
}

/** Throws before any claim, so the journal stays as it is, and the message comes back until a newer executor has it. */
function requireKnownRuntime({ runtime, submission }: RunState): void {
  if (runtime <= RUNTIME_VERSION) return;
  throw new Error(
    `Run ${submission.run} needs runtime ${runtime}, and this executor has ${RUNTIME_VERSION}. It waits for a newer Reprise.`,
  );
}

export interface WorkerDependencies extends RunDependencies {
  readonly bus: RunDependencies["bus"] & Pick<Bus, "kind">;
  readonly meter: Meter;
  readonly tracer: Tracer;
  readonly logger: Logger;
}

/** Claims runs and holds them. The unacknowledged hand-off that brought each is the lease on it. */
export class RunWorker {
  /** Names this process in claims, and its inbox on the bus. */
  readonly id: string = randomUUID();
  readonly #dependencies: WorkerDependencies;
  readonly #held = new Map<string, ActiveRun>();
  /** Why each run's last hold here failed, to tell the user if it never gets further. */
  readonly #lastFaults = new LRUCache<string, string>({ max: FAULTS_KEPT_MAX });
  readonly #expected = new LRUCache<string, Expected>(EXPECTED);
  #isDraining = false;

  constructor(dependencies: WorkerDependencies) {
    this.#dependencies = dependencies;
    startCounting(dependencies.meter);
  }

  find(ref: RunRef): ActiveRun | undefined {
    return this.#held.get(keyOf(ref));
  }

  /** Spares reading the journal again if the run comes here. Should it have grown meanwhile, the claim conflicts. */
  expect(journal: Journal, planning: readonly NewEvent[] = []): void {
    this.#expected.set(keyOf(journal.ref), { journal, planning }, { size: journal.head.bytes || 1 });
  }

  /** Resolves when the message may be acknowledged, and rejects when it must come again. */
  async take(
    { tenant, run, dueEpoch, lapsedLease }: MessageOf<typeof handOffs.layerReady>,
    delivery: Pick<Delivery, "id" | "attempt">,
  ): Promise<void> {
    const { suspended, toolbox, bus, tracer } = this.#dependencies;
    const ref = { tenant, run };
    await toolbox.loaded;
    for (;;) {
      const expected = dueEpoch === undefined ? this.#expected.get(keyOf(ref)) : undefined;
      this.#expected.delete(keyOf(ref));
      const journal = expected?.journal ?? (await suspended.load(ref).catch(unlessErased));
      const planning = expected?.planning ?? [];
      if (dueEpoch !== undefined && isObsolete(dueEpoch, journal?.state)) {
        await bus.dueTimes.clear({ ...ref, epoch: dueEpoch });
      }
      if (!journal) return;
      const { state } = journal;
      if (state.endedAt !== undefined) return this.#afterEnd(journal);
      if (state.plans.length === 0 && !state.outcome && planning.length === 0) return;
      if (await this.#isHeldAlready(state, [delivery.id, lapsedLease])) return;
      requireKnownRuntime(state);
      if (this.#isDraining || this.find(ref)) throw new Error("This executor cannot take the run just now.");
      const start = holdSpan(state, tracer.current());
      if (await tracer.span(start, (span) => this.#hold({ journal, planning }, delivery, span))) return;
    }
  }

  /** Lets every run go, waiting for writes in flight until the time is up. */
  drain(timeoutMs: number): void {
    this.#isDraining = true;
    for (const run of this.#held.values()) run.drain();
    const giveUp = (): void => {
      for (const run of this.#held.values())
        run.interrupt(new Error("The executor stopped before it could release the run."));
    };
    setTimeout(giveUp, timeoutMs).unref();
  }

  interrupt(tenant: string, cause: Error): void {
    for (const run of this.#held.values()) if (run.state.submission.tenant === tenant) run.interrupt(cause);
  }

  /** A live claim is never taken. Throws when the message must be kept although the run cannot be claimed now. */
  async #isHeldAlready(
    { claim, submission }: RunState,
    leases: readonly (string | undefined)[],
  ): Promise<boolean> {
    if (!claim) return false;
    const isOwnLease = leases.includes(claim.lease);
    const answer = await this.#ping(claim.executor, submission);
    if (answer === "gone" || (answer === "silent" && isOwnLease)) return false;
    if (answer === "holds" && !isOwnLease) return true;
    throw new Error("Another executor may still hold the run.");
  }

  async #ping(executor: string, { tenant, run }: RunRef): Promise<"holds" | "gone" | "silent"> {
    if (executor === this.id) return this.find({ tenant, run }) ? "holds" : "gone";
    try {
      const holds = await this.#dependencies.messenger.ask(
        holderQuery(executor),
        { tenant, run },
        { timeoutMs: HOLDER_PING_MS },
      );
      return holds ? "holds" : "gone";
    } catch (error) {
      if (!(error instanceof NoReplyError)) throw error;
      return error.reason === "timeout" ? "silent" : "gone";
    }
  }

  /** Gives false if someone else appended just before the claim. */
  async #hold(
    { journal, planning }: Expected,
    delivery: Pick<Delivery, "id" | "attempt">,
    span: Span,
  ): Promise<boolean> {
    const { ref, state: before } = journal;
    const { bus, messenger, logger, suspended } = this.#dependencies;
    // A frozen executor can wake and acknowledge a lease that has passed to us. Or we were the frozen one, and another
    // has had the run and acknowledged ours. The index then stands in for it.
    const mayHaveLapsed = bus.kind !== "embedded" && before.epoch > 0;
    const needsBackstop = delivery.attempt > 1 || before.claim !== undefined || mayHaveLapsed;
    const backstop = needsBackstop ? Date.now() + BACKSTOP_MS : undefined;
    const entry = { ...ref, epoch: before.epoch + 1 };
    let isClaimed = false;
    const onClaimed = async (): Promise<void> => {
      isClaimed = true;
      if (backstop !== undefined) await bus.dueTimes.set({ ...entry, dueAt: backstop });
      if (before.epoch > 0 || before.submission.forkOf)
        await bus.dueTimes.clear({ ...ref, epoch: before.epoch });
    };

    const run = new ActiveRun(this.#dependencies, journal);
    this.#held.set(keyOf(ref), run);
    suspended.makeRoom(this.#held.size);
    let needsWaking: boolean;
    try {
      ({ needsWaking } = await run.hold([...planning, ...this.#firstEvents(before, delivery.id)], onClaimed));
      this.#lastFaults.delete(keyOf(ref));
    } catch (error) {
      if (error instanceof EvictedError && !isClaimed) return false;
      if (!(error instanceof EvictedError)) this.#lastFaults.set(keyOf(ref), String(error));
      throw error;
    } finally {
      this.#held.delete(keyOf(ref));
    }

    // In one process, whoever waits for the run is answered first.
    await nextTurnOfLoop();
    reportHold(this.#dependencies.meter, span, before, run.state);
    if (needsWaking) await wake(messenger, run.state);
    if (run.state.endedAt !== undefined) await this.#afterEnd(journal);
    // Last, since it may be all that brings the run back if this process dies before the two steps above.
    if (backstop !== undefined) await bus.dueTimes.clear(entry, backstop);
    logger.debug({ ...ref, outcome: run.state.outcome?.status }, "Released a run.");
    return true;
  }

  #firstEvents(state: RunState, lease: string): NewEvent[] {
    const claim: NewEvent = { type: "run.claimed", epoch: state.epoch + 1, executor: this.id, lease };
    if (state.stalledClaims < STALLED_CLAIMS_MAX || state.outcome) return [claim];
    const cause = this.#lastFaults.get(keyOf(state.submission)) ?? "Each time, its executor stopped.";
    const message = `The run was claimed ${state.stalledClaims} times in a row and got no further. ${cause}`;
    return [
      claim,
      { type: "run.concluded", outcome: { status: "failed", error: { name: "Error", message } } },
    ];
  }

  /** Repeated if the executor dies before it acknowledges. The learner counts a run once. */
  async #afterEnd({ state, events }: Journal): Promise<void> {
    const { toolbox, messenger } = this.#dependencies;
    const { tenant, run, conversation } = state.submission;
    await Promise.all([
      conversation && messenger.handOff(handOffs.chatResumed, { tenant, conversation, run }),
      messenger.handOff(
        handOffs.traceEmitted,
        { tenant, trace: traceOf(state, events) },
        { dedupeId: run, isRelay: true, isBrief: true },
      ),
      toolbox.endRun({ tenant, run }),
    ]);
  }
}
