import { Controller, Inject, Module } from "@nestjs/common";
import { executorQueries, type ReplayReport, type RequestOf } from "@reprise/contracts";
import { Journals, Signer } from "@reprise/journal";
import { OnQuery, provide, setting, shared } from "@reprise/platform/nest";
import { LifecycleModule, SANDBOX } from "../lifecycle/lifecycle.module.ts";
import { Auditor } from "./auditor.ts";

@Controller()
class AuditController {
  constructor(@Inject(Auditor) private readonly auditor: Auditor) {}

  @OnQuery(executorQueries.replay)
  replay(request: RequestOf<typeof executorQueries.replay>): Promise<ReplayReport> {
    return this.auditor.replay(request);
  }

  @OnQuery(executorQueries.fork)
  fork(request: RequestOf<typeof executorQueries.fork>): Promise<{ run: string }> {
    return this.auditor.fork(request);
  }
}

@Module({
  imports: [LifecycleModule],
  controllers: [AuditController],
  providers: [
    provide(Auditor, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      limits: setting("limits"),
      journals: Journals,
      signer: Signer,
      sandbox: SANDBOX,
    }),
  ],
})
export class AuditModule {}
