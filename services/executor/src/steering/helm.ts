import { NoReplyError } from "@reprise/bus";
import type { Journal } from "@reprise/journal";
import { type HolderRequest, holderQuery, type Steering } from "../holder-queries.ts";
import type { RunKeeper } from "../run-keeper.ts";
import type { Engine } from "../run/engine.ts";
import type { HeldRun } from "../run/held-run.ts";
import { needsExecutor, wake } from "../wake.ts";
import { changesTasks, prepare } from "./prepare.ts";

const HOLDER_REPLY_MS = 3000;
/** How long one delivery waits for a dead holder to be replaced, or for a plan, before it makes way for others. */
const HANDOVER_WAIT_MS = 2000;

/**
 * Brings decisions and commands into their runs' journals. Only its holder appends to a claimed journal, so they
 * go to the holder if there is one, and are appended here if there is none.
 */
export class Helm {
  readonly #engine: Engine;
  readonly #keeper: RunKeeper;

  constructor(engine: Engine, keeper: RunKeeper) {
    this.#engine = engine;
    this.#keeper = keeper;
  }

  /** Rejects if it could not be journalled yet. */
  async deliver(steering: Steering): Promise<void> {
    if (await this.asHolder({ ...steering, steering })) return;
    const { journals } = this.#engine;
    const journal = await journals.load(steering);
    while (journal && !(await this.#tryOnce(journal, steering))) {
      const { state } = journal;
      await journals.waitFor(journal, (next) => next !== state, { timeoutMs: HANDOVER_WAIT_MS });
      if (journal.state === state) throw new Error("The run is between executors.");
    }
  }

  /** Answers another executor, or this one, about a run that may be held here. */
  async asHolder({ steering, ...ref }: HolderRequest): Promise<boolean> {
    const run = this.#keeper.find(ref);
    return run !== undefined && (!steering || (await this.#steerHeld(run, steering)));
  }

  async #steerHeld(run: HeldRun, steering: Steering): Promise<boolean> {
    for (;;) {
      const decide = await prepare(this.#engine, run.state, steering);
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
    const { journals, context } = this.#engine;
    const { state } = journal;
    if (state.endedAt !== undefined) return true;
    if (state.claim) return this.#askHolder(state.claim.executor, steering);
    if (state.plans.length === 0 && !state.outcome && changesTasks(steering)) return false;

    const decide = await prepare(this.#engine, state, steering);
    const events = decide(state, Math.max(Date.now(), state.updatedAt)) ?? [];
    if (events.length > 0 && !(await journals.append(journal, events))) return false;
    // Also after a repeat, since the first delivery may have died between its append and its wake.
    if (needsExecutor(journal.state)) await wake(context.messenger, journal.state);
    return true;
  }

  async #askHolder(executor: string, steering: Steering): Promise<boolean> {
    const request = { tenant: steering.tenant, run: steering.run, steering };
    if (executor === this.#engine.id) return this.asHolder(request);
    try {
      return await this.#engine.context.messenger.ask(holderQuery(executor), request, {
        timeoutMs: HOLDER_REPLY_MS,
      });
    } catch (error) {
      if (error instanceof NoReplyError) return false;
      throw error;
    }
  }
}
