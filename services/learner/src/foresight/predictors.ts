import { setImmediate } from "node:timers/promises";
import type { PastCall } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { LRUCache } from "lru-cache";
import type { DetailedEpisode } from "../history/episode.ts";
import type { Episodes } from "../history/episodes.ts";
import type { Memory } from "../memory/memory.ts";
import { Predictor } from "./predict/predictor.ts";

/** A predictor that is far behind learns only from this many of the latest traces. */
const CATCH_UP_TRACES_MAX = 3000;
/** Learning shares its thread with queries, and gives way to them this often. */
const SLICE_MS = 5;
const AGENTS_MAX = 200;
/** Runs that are further apart than this are not consecutive. */
const SESSION_GAP_MS = 5 * 60_000;
const SESSION_CALLS_MAX = 40;

class Pupil {
  readonly predictor = new Predictor();
  position = 0;
  learning: Promise<unknown> = Promise.resolve();
  readonly #sessions = new LRUCache<string, { at: number; calls: PastCall[] }>({ max: AGENTS_MAX });

  /** What agents do is learned whether or not it ends well. */
  learn({ position, intent, calls: all, by, at, durationMs }: DetailedEpisode): void {
    const calls = all.filter(({ status }) => status === "succeeded" || status === "failed");
    const session = by === undefined ? undefined : this.#sessions.get(by);
    const before = session && at - durationMs - session.at < SESSION_GAP_MS ? session.calls : [];
    this.position = position;
    this.predictor.learn({ intent, calls }, before);
    if (by !== undefined)
      this.#sessions.set(by, { at, calls: [...before, ...calls].slice(-SESSION_CALLS_MAX) });
  }
}

/** Each tenant's predictor. It is made when first asked for, and needs no training: it learns trace by trace. */
export class Predictors {
  readonly #episodes: Episodes;
  readonly #logger: Logger;
  readonly #pupils = new WeakMap<Memory, Pupil>();

  constructor(episodes: Episodes, logger: Logger) {
    this.#logger = logger;
    this.#episodes = episodes;
  }

  /** While the database is away, it goes by what it has learned so far. */
  async of(memory: Memory): Promise<Predictor> {
    const pupil = this.#pupils.get(memory) ?? new Pupil();
    this.#pupils.set(memory, pupil);
    const onFault = (err: unknown): void =>
      this.#logger.warn({ err, tenant: memory.tenant }, "Prediction is behind");
    await (pupil.learning = pupil.learning.then(() => this.#catchUp(memory, pupil)).catch(onFault));
    return pupil.predictor;
  }

  async #catchUp({ tenant, position }: Memory, pupil: Pupil): Promise<void> {
    if (pupil.position >= position) return;
    const after = Math.max(pupil.position, position - CATCH_UP_TRACES_MAX);
    let pausedAt = performance.now();
    for await (const episode of this.#episodes.read(tenant, { after })) {
      pupil.learn(episode);
      if (performance.now() - pausedAt < SLICE_MS) continue;
      await setImmediate();
      pausedAt = performance.now();
    }
  }
}
