import { Module } from "@nestjs/common";
import { Journals } from "@reprise/journal";
import { provide, shared } from "@reprise/platform/nest";
import { AccessModule } from "../access/access.module.ts";
import { Access } from "../access/access.ts";
import { QuotasModule } from "../quotas/quotas.module.ts";
import { RunsModule } from "../runs/runs.module.ts";
import { AuditController } from "./audit.controller.ts";
import { Audit } from "./audit.ts";
import { ChangesController } from "./changes.controller.ts";
import { DefaultsController } from "./defaults.controller.ts";
import { RemovalController } from "./removal.controller.ts";
import { Removal } from "./removal.ts";

@Module({
  imports: [AccessModule, QuotasModule, RunsModule],
  controllers: [AuditController, ChangesController, DefaultsController, RemovalController],
  providers: [
    provide(Audit, { bus: shared("bus"), messenger: shared("messenger"), journals: Journals }),
    provide(Removal, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      deletions: shared("deletions"),
      access: Access,
      journals: Journals,
    }),
  ],
})
export class AdminModule {}
