import type { ClusterPromoter } from "../capabilities/cluster-promoter.ts";
import type { Promoter } from "../capabilities/promoter.ts";
import type { Embedder } from "../embedding/embedder.ts";
import type { Predictors } from "../prediction/predictors.ts";
import type { Indexer } from "../projection/indexer.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import type { LearningScheduler } from "./learning-scheduler.ts";
import type { ModelRegistry } from "./model-registry.ts";

interface Dependencies {
  readonly scheduler: LearningScheduler;
  readonly embedder: Embedder;
  readonly views: TenantViews;
  readonly indexer: Indexer;
  readonly promoter: Promoter;
  readonly clusters: ClusterPromoter;
  readonly models: ModelRegistry;
  readonly predictors: Predictors;
}

/** The steps of one tenant's training. */
export class TrainingPipeline {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Gives what it had to leave out, if anything. */
  async run(tenant: string): Promise<string | undefined> {
    const { scheduler, embedder, views, indexer, promoter, clusters, models, predictors } = this.#deps;
    scheduler.enableEmbedding();
    embedder.retryNow();
    views.invalidate(tenant);
    await indexer.index(tenant);
    await promoter.reconsider(await views.of(tenant));
    await clusters.reconcile(tenant);
    const view = await views.analyzed(tenant);
    await models.train(view);
    await predictors.of(view);
    return embedder.problem;
  }
}
