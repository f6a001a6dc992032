import { NoReplyError } from "@reprise/bus";
import type { Journal, Journals } from "@reprise/journal";
import { holderQuery, type HolderRequest, type Steering } from "../lifecycle/holder-query.ts";
import type { RunWorker } from "../lifecycle/run-worker.ts";
import { needsExecutor, wake } from "../lifecycle/wake.ts";
import type { ActiveRun } from "../run/active-run.ts";
import type { SuspendedRuns } from "../run/suspended-runs.ts";
import { changesTasks, prepare, type PrepareDependencies } from "./prepare.ts";

const HOLDER_REPLY_MS = 3000;
/** How long one delivery waits for a dead holder to be replaced, or for a plan, before it makes way for others. */
const HANDOVER_WAIT_MS = 2000;

interface Dependencies extends PrepareDependencies {
  readonly journals: Journals;
  readonly suspended: SuspendedRuns;
  readonly worker: RunWorker;
}

/**
 * Brings decisions and commands into their runs' journals. Only its holder appends to a claimed journal, so they
 * go to the holder if there is one, and are appended here if there is none.
 */
export class CommandRouter {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  /** Rejects if it could not be journalled yet. */
  async deliver(steering: Steering): Promise<void> {
    if (await this.asHolder({ ...steering, steering })) return;
    const { journals, suspended } = this.#dependencies;
    const journal = await suspended.load(steering);
    while (journal && !(await this.#tryOnce(journal, steering))) {
      const { state } = journal;
      await journals.waitFor(journal, (next) => next !== state, { timeoutMs: HANDOVER_WAIT_MS });
      if (journal.state === state) throw new Error("The run is between executors.");
    }
  }

  /** Answers another executor, or this one, about a run that may be held here. */
  async asHolder({ steering, ...ref }: HolderRequest): Promise<boolean> {
    const run = this.#dependencies.worker.find(ref);
    return run !== undefined && (!steering || (await this.#steerHeld(run, steering)));
  }

  async #steerHeld(run: ActiveRun, steering: Steering): Promise<boolean> {
    for (;;) {
      const decide = await prepare(this.#dependencies, run.state, steering);
      let isStale = false;
      const isHeld = await run.steer((state, now) => {
        const events = decide(state, now);
        isStale = events === undefined;
        return events ?? [];
      }, changesTasks(steering));
      if (!isStale) return isHeld;
    }
  }

  async #tryOnce(journal: Journal, steering: Steering): Promise<boolean> {
    const { journals, messenger } = this.#dependencies;
    const { state } = journal;
    if (state.endedAt !== undefined) return true;
    if (state.claim) return this.#askHolder(state.claim.executor, steering);
    if (state.plans.length === 0 && !state.outcome && changesTasks(steering)) return false;

    const decide = await prepare(this.#dependencies, state, steering);
    const events = decide(state, Math.max(Date.now(), state.updatedAt)) ?? [];
    if (events.length > 0 && !(await journals.append(journal, events))) return false;
    // Also after a repeat, since the first delivery may have died between its append and its wake.
    if (needsExecutor(journal.state)) await wake(messenger, journal.state);
    return true;
  }

  async #askHolder(executor: string, steering: Steering): Promise<boolean> {
    const request = { tenant: steering.tenant, run: steering.run, steering };
    if (executor === this.#dependencies.worker.id) return this.asHolder(request);
    try {
      return await this.#dependencies.messenger.ask(holderQuery(executor), request, {
        timeoutMs: HOLDER_REPLY_MS,
      });
    } catch (error) {
      if (error instanceof NoReplyError) return false;
      throw error;
    }
  }
}
