import { Module } from "@nestjs/common";
import { provide, setting, shared } from "@reprise/platform/nest";
import { AccessModule } from "../access/access.module.ts";
import { QuotaEnforcer } from "./quota-enforcer.ts";
import { QuotasController } from "./quotas.controller.ts";

@Module({
  imports: [AccessModule],
  controllers: [QuotasController],
  providers: [
    provide(QuotaEnforcer, {
      bus: shared("bus"),
      control: shared("control"),
      quotas: setting("quotas"),
    }),
  ],
  exports: [QuotaEnforcer],
})
export class QuotasModule {}
