import { Module } from "@nestjs/common";
import { provide, setting, shared } from "@reprise/platform/nest";
import { Database } from "../database/database.ts";
import { Embedder } from "../embedding/embedder.ts";
import { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import { Indexer } from "../projection/indexer.ts";
import { ProjectionModule } from "../projection/projection.module.ts";
import { TenantViews } from "../projection/tenant-views.ts";
import { CapabilitiesController } from "./capabilities.controller.ts";
import { CapabilityChecks } from "./capability-checks.ts";
import { CapabilityService } from "./capability-service.ts";
import { CapabilityStore } from "./capability-store.ts";
import { ChecksController } from "./checks.controller.ts";
import { ClusterPromoter } from "./cluster-promoter.ts";
import { Promoter } from "./promoter.ts";
import { VersionService } from "./version-service.ts";
import { VersionsController } from "./versions.controller.ts";

const common = {
  bus: shared("bus"),
  messenger: shared("messenger"),
  control: shared("control"),
  learning: setting("learning"),
  store: CapabilityStore,
  views: TenantViews,
};

@Module({
  imports: [ProjectionModule],
  controllers: [CapabilitiesController, VersionsController, ChecksController],
  providers: [
    provide(CapabilityStore, { bus: shared("bus"), deletions: shared("deletions") }),
    provide(CapabilityChecks, common),
    provide(ClusterPromoter, { ...common, promoter: Promoter }),
    provide(Promoter, {
      ...common,
      checks: CapabilityChecks,
      database: Database,
      embedder: Embedder,
      indexer: Indexer,
    }),
    provide(VersionService, {
      ...common,
      checks: CapabilityChecks,
      capabilities: CapabilityService,
      generalizer: ProgramGeneralizer,
    }),
    provide(CapabilityService, { ...common, promoter: Promoter, generalizer: ProgramGeneralizer }),
  ],
  exports: [CapabilityChecks, CapabilityStore, ClusterPromoter, Promoter],
})
export class CapabilitiesModule {}
