import { Module } from "@nestjs/common";
import { provide, shared } from "@reprise/platform/nest";
import { Database } from "../database/database.ts";
import { Embedder } from "../embedding/embedder.ts";
import { VectorStore } from "../embedding/vector-store.ts";
import { Predictors } from "../prediction/predictors.ts";
import { EpisodeStore } from "../projection/episode-store.ts";
import { Indexer } from "../projection/indexer.ts";
import { ProjectionModule } from "../projection/projection.module.ts";
import { TenantViews } from "../projection/tenant-views.ts";
import { LearningScheduler } from "../training/learning-scheduler.ts";
import { ModelRegistry } from "../training/model-registry.ts";
import { TrainingModule } from "../training/training.module.ts";
import { DiscoveryController } from "./discovery.controller.ts";
import { Discovery } from "./discovery.ts";
import { Recommender } from "./recommender.ts";

const common = { views: TenantViews, embedder: Embedder, models: ModelRegistry };

@Module({
  imports: [ProjectionModule, TrainingModule],
  controllers: [DiscoveryController],
  providers: [
    provide(Discovery, {
      ...common,
      logger: shared("logger"),
      database: Database,
      indexer: Indexer,
      vectors: VectorStore,
      scheduler: LearningScheduler,
    }),
    provide(Recommender, { ...common, discovery: Discovery, predictors: Predictors, episodes: EpisodeStore }),
  ],
})
export class DiscoveryModule {}
