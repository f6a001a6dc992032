import { setImmediate } from "node:timers/promises";
import type { PastCall } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { LRUCache } from "lru-cache";
import type { DetailedEpisode } from "../episodes/episode.ts";
import type { EpisodeStore } from "../projection/episode-store.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import { Predictor } from "./predictor.ts";

/** A predictor that is far behind learns only from this many of the latest traces. */
const CATCH_UP_TRACES_MAX = 3000;
/** Learning shares its thread with queries, and gives way to them this often. */
const SLICE_MS = 5;
const AGENTS_MAX = 200;
/** Runs that are further apart than this are not consecutive. */
const SESSION_GAP_MS = 5 * 60_000;
const SESSION_CALLS_MAX = 40;

class OnlinePredictor {
  readonly predictor = new Predictor();
  position = 0;
  learning: Promise<unknown> = Promise.resolve();
  readonly #sessions = new LRUCache<string, { at: number; calls: PastCall[] }>({ max: AGENTS_MAX });

  /** What agents do is learned whether or not it ends well. */
  *learnInSteps({ position, intent, calls: all, by, at, durationMs }: DetailedEpisode): Generator<void> {
    const calls = all.filter(({ status }) => status === "succeeded" || status === "failed");
    const session = by === undefined ? undefined : this.#sessions.get(by);
    const before = session && at - durationMs - session.at < SESSION_GAP_MS ? session.calls : [];
    this.position = position;
    yield* this.predictor.learnInSteps({ intent, calls }, before);
    if (by !== undefined)
      this.#sessions.set(by, { at, calls: [...before, ...calls].slice(-SESSION_CALLS_MAX) });
  }
}

/** Each tenant's predictor. It is made when first asked for, and needs no training: it learns trace by trace. */
export class Predictors {
  readonly #episodes: EpisodeStore;
  readonly #logger: Logger;
  readonly #byView = new WeakMap<TenantView, OnlinePredictor>();

  constructor({ episodes, logger }: { episodes: EpisodeStore; logger: Logger }) {
    this.#logger = logger;
    this.#episodes = episodes;
  }

  /** While the database is away, it goes by what it has learned so far. */
  async of(view: TenantView): Promise<Predictor> {
    const online = this.#byView.get(view) ?? new OnlinePredictor();
    this.#byView.set(view, online);
    const onFault = (err: unknown): void =>
      this.#logger.warn({ err, tenant: view.tenant }, "Prediction is behind");
    await (online.learning = online.learning.then(() => this.#catchUp(view, online)).catch(onFault));
    return online.predictor;
  }

  async #catchUp({ tenant, position }: TenantView, online: OnlinePredictor): Promise<void> {
    if (online.position >= position) return;
    const after = Math.max(online.position, position - CATCH_UP_TRACES_MAX);
    let pausedAt = performance.now();
    for await (const episode of this.#episodes.read(tenant, { after })) {
      for (const _ of online.learnInSteps(episode)) {
        if (performance.now() - pausedAt < SLICE_MS) continue;
        await setImmediate();
        pausedAt = performance.now();
      }
    }
  }
}
