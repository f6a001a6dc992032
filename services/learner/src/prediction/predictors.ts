import type { PastCall } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { jsonLengthUpTo } from "@reprise/util/slicing";
import { pause } from "@reprise/util/waiting";
import { LRUCache } from "lru-cache";
import type { DetailedEpisode } from "../episodes/episode.ts";
import type { EpisodeStore } from "../projection/episode-store.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import { Predictor } from "./predictor.ts";

/** A predictor that is far behind learns only from this many of the latest traces. */
const CATCH_UP_TRACES_MAX = 3000;
/** Learning shares its thread. Another's request takes many turns of the loop, so a pause is longer than one. */
const SLICE_MS = 10;
const PAUSE_MS = 5;
const AGENTS_MAX = 200;
/** Runs that are further apart than this are not consecutive. */
const SESSION_GAP_MS = 5 * 60_000;
const SESSION_CALLS_MAX = 40;
/** For the calls that are kept of all of a tenant's agents, and for any one of those calls. */
const SESSIONS_CHARS_MAX = 4_000_000;
const SESSION_CALL_CHARS_MAX = 50_000;

interface Session {
  readonly at: number;
  readonly calls: readonly (PastCall & { readonly chars: number })[];
}

function keptOf({ tool, args, result }: PastCall): Session["calls"][number] {
  const chars = jsonLengthUpTo({ tool, args, result }, SESSION_CALL_CHARS_MAX);
  return chars === Infinity ? { tool, chars: tool.length } : { tool, args, result, chars };
}

class OnlinePredictor {
  readonly predictor = new Predictor();
  position = 0;
  learning: Promise<unknown> = Promise.resolve();
  readonly #sessions = new LRUCache<string, Session>({
    max: AGENTS_MAX,
    maxSize: SESSIONS_CHARS_MAX,
    sizeCalculation: ({ calls }) => calls.reduce((sum, { chars }) => sum + chars, 1),
  });

  /** What agents do is learned whether or not it ends well. */
  *learnInSteps({ position, intent, calls: all, by, at, durationMs }: DetailedEpisode): Generator<void> {
    const calls = all.filter(({ status }) => status === "succeeded" || status === "failed");
    const session = by === undefined ? undefined : this.#sessions.get(by);
    const before = session && at - durationMs - session.at < SESSION_GAP_MS ? session.calls : [];
    this.position = position;
    yield* this.predictor.learnInSteps({ intent, calls }, before);
    if (by === undefined) return;
    const latest = calls.slice(-SESSION_CALLS_MAX).map(keptOf);
    this.#sessions.set(by, { at, calls: [...before, ...latest].slice(-SESSION_CALLS_MAX) });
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
        await pause(PAUSE_MS);
        pausedAt = performance.now();
      }
      // Traces may come faster than they are learned, and the asker must still get an answer.
      if (episode.position >= position) return;
    }
  }
}
