// Where compiled and refused programs enter their journals.
import { setImmediate as nextTurnOfLoop } from "node:timers/promises";
import type { Delivery } from "@reprise/bus";
import type { Config } from "@reprise/config";
import {
  handOffs,
  type Plan,
  type RunError,
  type RunEvent,
  RUNTIME_VERSION,
  type Submission,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";
import { Journal, type Journals } from "@reprise/journal";
import type { Compiler } from "@reprise/platform/compiling";
import type { Logger } from "@reprise/platform/logging";
import type { RunWorker } from "../lifecycle/run-worker.ts";
import { needsExecutor, wake } from "../lifecycle/wake.ts";
import { inherit } from "../mending/inherit.ts";
import { mayHaveExpired } from "../removal/retention.ts";
import { type ScopeDependencies, scopeOf } from "./scope.ts";

const ATTEMPTS_MAX = 10;

interface Dependencies extends ScopeDependencies {
  readonly journals: Journals;
  readonly compiler: Compiler;
  readonly worker: Pick<RunWorker, "expect">;
  readonly quotas: Config["quotas"];
  readonly logger: Logger;
}

function refusal(error: RunError): RunEvent[] {
  return [{ type: "run.concluded", at: Date.now(), outcome: { status: "failed", error } }];
}

export class Admission {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  /** A plan that keeps failing to get in fails its run, which would otherwise be `running` for ever. */
  async admitPlan(
    submission: Submission,
    plan: Plan,
    { id, attempt }: Pick<Delivery, "id" | "attempt">,
  ): Promise<void> {
    let planning: Promise<RunEvent[]> | undefined;
    const planned = (): Promise<RunEvent[]> => (planning ??= this.#planned(submission, plan));
    try {
      // Only once, since an attempt that dies before its first append leaves no claim to be counted.
      if (attempt === 1 && (await this.#runHere(submission, planned, id))) return;
      // Server 2.9 can count a delivery as the first when it is not, so any may follow one that claimed the run.
      await this.#admit(submission, planned, id);
    } catch (error) {
      if (attempt < ATTEMPTS_MAX) throw error;
      const message = `The run could not be started in ${attempt} tries. ${String(error)}`;
      await this.#admit(submission, async () => refusal({ name: "Error", message }), id);
    }
  }

  /** The analyzer cannot know of a server that is still being listed, so an unknown name is looked up once more. */
  admitRefusal(submission: Submission, error: RunError, attempt: number): Promise<void> {
    const { source } = submission;
    const mayBeKnownNow = error.name === UNKNOWN_NAME_ERROR && attempt < ATTEMPTS_MAX;
    return this.#admit(submission, async () => {
      if (!mayBeKnownNow || (source.kind !== "code" && source.kind !== "tasks")) return refusal(error);
      const { compiler } = this.#dependencies;
      const compiled = await compiler.compile(submission, source);
      if (compiled.kind === "refused") return refusal(compiled.error);
      const mistake = submission.check ? await compiler.refusalOf(submission, source) : undefined;
      return mistake ? refusal(mistake) : this.#planned(submission, compiled.plan);
    });
  }

  async #planned(submission: Submission, plan: Plan): Promise<RunEvent[]> {
    const scope = await scopeOf(this.#dependencies, submission);
    if ("error" in scope) return refusal(scope.error);
    const { continues } = submission;
    const inherited = continues && (await inherit(this.#dependencies.journals, submission, continues));
    const at = Date.now();
    const planned: RunEvent = {
      type: "run.planned",
      at,
      plan,
      scope: scope.patterns,
      scopeQuery: scope.query,
      runtime: RUNTIME_VERSION,
    };
    return inherited ? [planned, { ...inherited, at }] : [planned];
  }

  /**
   * With a slot free, the plan is appended with the claim, and the hand-off that brought it is the lease until the run
   * is let go. Gives false if the run must still be admitted.
   */
  async #runHere(
    submission: Submission,
    planned: () => Promise<RunEvent[]>,
    lease: string,
  ): Promise<boolean> {
    const { journals, messenger, worker } = this.#dependencies;
    if (await mayHaveExpired(this.#dependencies, submission)) return false;
    // A gateway whose caller does not wait is opening the journal just now, and the claim would conflict with that.
    await nextTurnOfLoop();
    const [stored, planning] = await Promise.all([journals.load(submission), planned()]);
    const journal = stored ?? Journal.draft(submission);
    const isUntouched = journal.events.length === 1;
    const isOwn = journal.state.submission.requestDigest === submission.requestDigest;
    if (!isUntouched || !isOwn || planning[0]?.type !== "run.planned") return false;
    worker.expect(journal, planning);
    await messenger.handleHere(handOffs.layerReady, { ...journal.ref, layer: 0 }, lease);
    return journal.state.epoch > 0;
  }

  /**
   * `lapsedLease` is the hand-off's id, if another delivery of it may claim the run. An executor that stalled with one
   * can do so at any moment, also after this, so every wake names it.
   */
  async #admit(
    submission: Submission,
    makeEvents: () => Promise<RunEvent[]>,
    lapsedLease?: string,
  ): Promise<void> {
    const { journals, messenger, worker, logger } = this.#dependencies;
    const stored = await journals.load(submission);
    // A hand-off can outlast its run, as when its handler died before acknowledging and long had no successor.
    if (!stored && (await mayHaveExpired(this.#dependencies, submission))) {
      const { tenant, run } = submission;
      return logger.warn({ tenant, run }, "Dropped a submission that is older than its tenant's retention.");
    }
    const journal = stored ?? (await journals.open(submission, ...(await makeEvents())));
    // Another request may have taken this idempotency key first.
    const isOwn = journal.state.submission.requestDigest === submission.requestDigest;
    const isUnplanned = isOwn && journal.state.plans.length === 0 && !journal.state.outcome;
    if (isUnplanned && !(await journals.append(journal, await makeEvents())))
      return this.#admit(submission, makeEvents, lapsedLease);
    // Whatever its holder left undone, even after the run's end, is done by whoever takes this.
    if (lapsedLease && journal.state.epoch > 0) return wake(messenger, journal.state, { lapsedLease });
    if (!isOwn || !needsExecutor(journal.state)) return;
    worker.expect(journal);
    await wake(messenger, journal.state, { lapsedLease, isRelay: true });
  }
}
