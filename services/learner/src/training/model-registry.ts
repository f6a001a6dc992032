import type { RankerReport } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { within } from "@reprise/util/waiting";
import pLimit from "p-limit";
import type { Database } from "../database/database.ts";
import type { Embedder } from "../embedding/embedder.ts";
import { WorkerClient } from "../jobs/worker-client.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { ModelStore, ModelVersion } from "./model-store.ts";
import { trainingDataOf } from "./training-data.ts";
import { EXAMPLES_MIN, type TrainedModels, type TrainingJob } from "./training-job.ts";

const TRAINING_BUDGET_MS = 45_000;
/** How soon a model that another replica trained is noticed. */
const RELOAD_AFTER_MS = 10_000;
const LOAD_WAIT_MS = 1000;
/** Training starts by itself once the history has grown by this share, and by at least this many traces. */
const RETRAIN_GROWTH = { share: 0.25, traces: 100 };

interface Dependencies {
  readonly database: Pick<Database, "isShared">;
  readonly store: ModelStore;
  readonly embedder: Embedder;
  readonly logger: Logger;
}

interface CacheEntry {
  version?: ModelVersion | undefined;
  loading: Promise<void>;
  loadedAt: number;
  /** Whether the table has been read, even if it held no model. */
  isLoaded?: boolean;
  /** The history's length when training was last asked for or begun here. */
  triedAt: number;
}

/** Trains each tenant's models in a worker, one tenant at a time, and keeps the live ones at hand. */
export class ModelRegistry {
  readonly #deps: Dependencies;
  /** A rebuild makes a new `TenantView`, and so forgets these too. */
  readonly #entries = new WeakMap<TenantView, CacheEntry>();
  readonly #inTurn = pLimit(1);
  #worker: WorkerClient<TrainingJob, TrainedModels> | undefined;
  #requestTraining: ((tenant: string) => void) | undefined;
  #isStopped = false;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Names who starts a training when a tenant's history has outgrown its models. */
  onOutdated(requestTraining: (tenant: string) => void): void {
    this.#requestTraining = requestTraining;
  }

  /** Never waits for training, and only briefly for the database. */
  async live(view: TenantView, waitMs = LOAD_WAIT_MS): Promise<ModelVersion | undefined> {
    if (view.position === 0) return undefined;
    const entry = this.#entryFor(view);
    const mayDiffer = !entry.isLoaded || this.#deps.database.isShared;
    if (mayDiffer && Date.now() - entry.loadedAt > RELOAD_AFTER_MS) this.#reload(view, entry);
    if (!entry.isLoaded) await within(entry.loading, Math.min(waitMs, LOAD_WAIT_MS));
    void entry.loading.then(() => this.#trainIfBehind(view, entry));
    return entry.version;
  }

  async report(view: TenantView): Promise<RankerReport> {
    const live = await this.live(view);
    return {
      hasEmbeddings: this.#deps.embedder.isWorthTrying,
      traces: view.position,
      isLive: live?.reranker !== undefined,
      training: live && { version: live.version, traces: live.position, contest: live.evaluation },
    };
  }

  async train(view: TenantView): Promise<void> {
    const entry = this.#entryFor(view);
    const { tenant, position } = view;
    entry.triedAt = position;
    if (position < EXAMPLES_MIN) return;
    await this.#reload(view, entry);
    const data = await trainingDataOf(view, this.#deps.embedder);
    const reranker = entry.version?.reranker;
    const live = reranker && { weights: reranker.weights, share: reranker.share };
    const trained = await this.#inTurn(() => this.#inWorker({ ...data, live, budgetMs: TRAINING_BUDGET_MS }));
    await this.#deps.store.save(view, position, trained);
    await this.#reload(view, entry);
    this.#deps.logger.info({ tenant, version: entry.version?.version, ...trained.evaluation }, "Trained");
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#worker?.terminate();
  }

  async #inWorker(job: TrainingJob): Promise<TrainedModels> {
    if (this.#isStopped) throw new Error("The learner is stopping.");
    const worker = (this.#worker = new WorkerClient<TrainingJob, TrainedModels>("trainer.js"));
    try {
      return await worker.ask(job);
    } finally {
      await worker.terminate();
    }
  }

  #entryFor(view: TenantView): CacheEntry {
    const entry = this.#entries.get(view) ?? { loading: Promise.resolve(), loadedAt: 0, triedAt: 0 };
    this.#entries.set(view, entry);
    return entry;
  }

  #reload({ tenant }: TenantView, entry: CacheEntry): Promise<void> {
    entry.loadedAt = Date.now();
    entry.loading = entry.loading
      .then(() => this.#deps.store.load(tenant, entry.version?.version))
      .then((version) => void Object.assign(entry, { version: version ?? entry.version, isLoaded: true }))
      .catch((error: unknown) =>
        this.#deps.logger.debug({ tenant }, `No model was loaded: ${messageWithCauses(error)}`),
      );
    return entry.loading;
  }

  #trainIfBehind({ tenant, position }: TenantView, entry: CacheEntry): void {
    const known = Math.max(entry.triedAt, entry.version?.position ?? 0);
    if (this.#isStopped || position - known < Math.max(RETRAIN_GROWTH.traces, known * RETRAIN_GROWTH.share))
      return;
    entry.triedAt = position;
    this.#requestTraining?.(tenant);
  }
}
