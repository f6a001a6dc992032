import { type Bus, listenForProgress } from "@reprise/bus";
import { type Principal, type ProgressRequest, RefusedError, type RunProgress } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import { within } from "@reprise/util/waiting";
import type { RecentJournals } from "../runs/recent-journals.ts";
import { runIdFor } from "../runs/submission.ts";
import { activityOf } from "./activity.ts";

const LOOK_MS = 500;
/** Clients that reset their time-out on progress hear at least this often. */
const REPEAT_MS = 5000;
/** How long a run that was named by its idempotency key may take to appear. */
const SUBMISSION_MS = 30_000;
const UNSENT_MAX = 100;

/** Tells what a run is doing, and what its tools say of their calls. */
export class ProgressFeed {
  constructor(
    private readonly deps: { readonly bus: Pick<Bus, "signals">; readonly recent: RecentJournals },
  ) {}

  /** Until the run ends or the signal aborts. */
  async *follow(
    { tenant }: Principal,
    of: ProgressRequest,
    signal: AbortSignal,
  ): AsyncGenerator<RunProgress> {
    const run = "run" in of ? of.run : runIdFor(tenant, of.idempotencyKey);
    const startedAt = Date.now();
    const unsent: RunProgress[] = [];
    let news = Promise.withResolvers<void>();
    const wake = (): void => news.resolve();
    const stop = await listenForProgress(this.deps.bus.signals, { tenant, run }, (progress) => {
      if (unsent.length < UNSENT_MAX) unsent.push({ kind: "tool", ...progress });
      wake();
    });
    signal.addEventListener("abort", wake);
    try {
      yield { kind: "ready" };
      let told = { message: "", at: startedAt };
      for (let lookAt = Date.now() + LOOK_MS; !signal.aborted;) {
        await within(news.promise, Math.max(1, lookAt - Date.now()));
        news = Promise.withResolvers();
        yield* unsent.splice(0);
        if (Date.now() < lookAt) continue;
        lookAt = Date.now() + LOOK_MS;
        const state = await this.#stateOf(tenant, run);
        if (state ? state.endedAt !== undefined : Date.now() - startedAt > SUBMISSION_MS) return;
        const message = state ? activityOf(state) : "Starting";
        if (message === told.message && Date.now() - told.at < REPEAT_MS) continue;
        told = { message, at: Date.now() };
        yield { kind: "run", message };
      }
    } finally {
      signal.removeEventListener("abort", wake);
      await stop();
    }
  }

  async #stateOf(tenant: string, run: string): Promise<RunState | undefined> {
    try {
      return (await this.deps.recent.find(tenant, run)).state;
    } catch (error) {
      if (error instanceof RefusedError && error.code === "not_found") return undefined;
      throw error;
    }
  }
}
