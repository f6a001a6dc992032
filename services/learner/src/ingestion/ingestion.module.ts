import { Module } from "@nestjs/common";
import { provide, shared } from "@reprise/platform/nest";
import { CapabilitiesModule } from "../capabilities/capabilities.module.ts";
import { CapabilityStore } from "../capabilities/capability-store.ts";
import { Database } from "../database/database.ts";
import { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import { History } from "../projection/history.ts";
import { ProjectionModule } from "../projection/projection.module.ts";
import { Projector } from "../projection/projector.ts";
import { TenantViews } from "../projection/tenant-views.ts";
import { LearningScheduler } from "../training/learning-scheduler.ts";
import { TrainingRunner } from "../training/training-runner.ts";
import { TrainingModule } from "../training/training.module.ts";
import { IngestionController } from "./ingestion.controller.ts";
import { Ingestion } from "./ingestion.ts";

@Module({
  imports: [ProjectionModule, CapabilitiesModule, TrainingModule],
  controllers: [IngestionController],
  providers: [
    provide(Ingestion, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      database: Database,
      history: History,
      projector: Projector,
      views: TenantViews,
      generalizer: ProgramGeneralizer,
      capabilities: CapabilityStore,
      scheduler: LearningScheduler,
      training: TrainingRunner,
    }),
  ],
})
export class IngestionModule {}
