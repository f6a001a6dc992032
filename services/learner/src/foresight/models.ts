import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { within } from "@reprise/util/waiting";
import pLimit from "p-limit";
import type { LearnerCore } from "../core.ts";
import type { Memory } from "../memory/memory.ts";
import { WorkerClient } from "../workers/worker-client.ts";
import { materialOf } from "./material.ts";
import { ModelStore, type Version } from "./model-store.ts";
import { LESSONS_MIN, type Trained, type TrainingJob } from "./training-job.ts";

const TRAINING_BUDGET_MS = 45_000;
/** How soon a model that another replica trained is noticed. */
const RELOAD_AFTER_MS = 10_000;
const LOAD_WAIT_MS = 1000;
/** Training starts by itself once the history has grown by this share, and by at least this many traces. */
const RETRAIN_GROWTH = { share: 0.25, traces: 100 };

interface Held {
  version?: Version | undefined;
  loading: Promise<void>;
  loadedAt: number;
  /** The history's length when training was last asked for or begun here. */
  triedAt: number;
}

/** Trains each tenant's models in a worker, one tenant at a time, and keeps the live ones at hand. */
export class Models {
  readonly #core: LearnerCore;
  readonly #logger: Logger;
  readonly #store: ModelStore;
  /** A rebuild makes a new `Memory`, and so forgets these too. */
  readonly #held = new WeakMap<Memory, Held>();
  readonly #inTurn = pLimit(1);
  #worker: WorkerClient<TrainingJob, Trained> | undefined;
  #isStopped = false;

  constructor(core: LearnerCore) {
    this.#core = core;
    this.#logger = core.context.logger.child({ service: "learner" });
    this.#store = new ModelStore(core.database, core.embedder.model);
  }

  /** Never waits for training, and only briefly for the database. */
  async live(memory: Memory): Promise<Version | undefined> {
    if (memory.position === 0) return undefined;
    const held = this.#heldFor(memory);
    if (Date.now() - held.loadedAt > RELOAD_AFTER_MS) this.#reload(memory, held);
    if (!held.version) await within(held.loading, LOAD_WAIT_MS);
    void held.loading.then(() => this.#trainIfBehind(memory, held));
    return held.version;
  }

  async train(memory: Memory): Promise<void> {
    const held = this.#heldFor(memory);
    const { tenant, position } = memory;
    held.triedAt = position;
    if (position < LESSONS_MIN) return;
    await this.#reload(memory, held);
    const material = await materialOf(memory, this.#core.embedder);
    const reranker = held.version?.reranker;
    const live = reranker && { weights: reranker.weights, share: reranker.share };
    const trained = await this.#inTurn(() =>
      this.#inWorker({ ...material, live, budgetMs: TRAINING_BUDGET_MS }),
    );
    await this.#store.save(memory, position, trained);
    await this.#reload(memory, held);
    this.#logger.info({ tenant, version: held.version?.version, ...trained.verdict }, "Trained");
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#worker?.terminate();
  }

  async #inWorker(job: TrainingJob): Promise<Trained> {
    if (this.#isStopped) throw new Error("The learner is stopping.");
    const worker = (this.#worker = new WorkerClient<TrainingJob, Trained>("trainer.js"));
    try {
      return await worker.ask(job);
    } finally {
      await worker.terminate();
    }
  }

  #heldFor(memory: Memory): Held {
    const held = this.#held.get(memory) ?? { loading: Promise.resolve(), loadedAt: 0, triedAt: 0 };
    this.#held.set(memory, held);
    return held;
  }

  #reload({ tenant }: Memory, held: Held): Promise<void> {
    held.loadedAt = Date.now();
    held.loading = held.loading
      .then(() => this.#store.load(tenant, held.version?.version))
      .then((version) => void (held.version = version ?? held.version))
      .catch((error: unknown) =>
        this.#logger.debug({ tenant }, `No model was loaded: ${messageWithCauses(error)}`),
      );
    return held.loading;
  }

  #trainIfBehind({ tenant, position }: Memory, held: Held): void {
    const known = Math.max(held.triedAt, held.version?.position ?? 0);
    if (this.#isStopped || position - known < Math.max(RETRAIN_GROWTH.traces, known * RETRAIN_GROWTH.share))
      return;
    held.triedAt = position;
    this.#core.training
      .request(tenant)
      .catch((error: unknown) =>
        this.#logger.warn({ tenant }, `Training did not start: ${messageWithCauses(error)}`),
      );
  }
}
