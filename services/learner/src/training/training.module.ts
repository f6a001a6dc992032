import { Module } from "@nestjs/common";
import { provide, shared } from "@reprise/platform/nest";
import { CapabilitiesModule } from "../capabilities/capabilities.module.ts";
import { CapabilityChecks } from "../capabilities/capability-checks.ts";
import { ClusterPromoter } from "../capabilities/cluster-promoter.ts";
import { Promoter } from "../capabilities/promoter.ts";
import { Database } from "../database/database.ts";
import { Embedder } from "../embedding/embedder.ts";
import { Predictors } from "../prediction/predictors.ts";
import { EpisodeStore } from "../projection/episode-store.ts";
import { History } from "../projection/history.ts";
import { Indexer } from "../projection/indexer.ts";
import { ProjectionModule } from "../projection/projection.module.ts";
import { TenantViews } from "../projection/tenant-views.ts";
import { LearningScheduler } from "./learning-scheduler.ts";
import { ModelRegistry } from "./model-registry.ts";
import { ModelStore } from "./model-store.ts";
import { TrainingPipeline } from "./training-pipeline.ts";
import { TrainingRunner } from "./training-runner.ts";
import { TrainingController } from "./training.controller.ts";

@Module({
  imports: [ProjectionModule, CapabilitiesModule],
  controllers: [TrainingController],
  providers: [
    provide(LearningScheduler, {
      control: shared("control"),
      deletions: shared("deletions"),
      logger: shared("logger"),
      history: History,
      views: TenantViews,
      indexer: Indexer,
      promoter: Promoter,
      clusters: ClusterPromoter,
      checks: CapabilityChecks,
    }),
    provide(Predictors, { episodes: EpisodeStore, logger: shared("logger") }),
    provide(ModelStore, { database: Database, embedder: Embedder }),
    provide(ModelRegistry, {
      database: Database,
      store: ModelStore,
      embedder: Embedder,
      logger: shared("logger"),
    }),
    provide(TrainingPipeline, {
      scheduler: LearningScheduler,
      embedder: Embedder,
      views: TenantViews,
      indexer: Indexer,
      promoter: Promoter,
      clusters: ClusterPromoter,
      models: ModelRegistry,
      predictors: Predictors,
    }),
    provide(TrainingRunner, {
      bus: shared("bus"),
      logger: shared("logger"),
      pipeline: TrainingPipeline,
      models: ModelRegistry,
    }),
  ],
  exports: [CapabilitiesModule, LearningScheduler, Predictors, ModelRegistry, TrainingRunner],
})
export class TrainingModule {}
