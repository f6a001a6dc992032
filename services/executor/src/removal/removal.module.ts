import { Controller, Inject, Module, type OnModuleDestroy } from "@nestjs/common";
import type { Bus, Messenger, Stop } from "@reprise/bus";
import { executorQueries, handOffs, type MessageOf, type RequestOf } from "@reprise/contracts";
import type { Deletions } from "@reprise/control";
import { fingerprintOf, Journals, Ledger, Signer } from "@reprise/journal";
import type { ErasureNotice } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import {
  OnErasure,
  OnHandOff,
  OnQuery,
  provide,
  provideFactory,
  setting,
  shared,
  token,
} from "@reprise/platform/nest";
import { CacheModule, READ_CACHES } from "../cache/cache.module.ts";
import type { ReadCache } from "../calls/read-cache.ts";
import { LifecycleModule } from "../lifecycle/lifecycle.module.ts";
import { RunWorker } from "../lifecycle/run-worker.ts";
import { SuspendedRuns } from "../run/suspended-runs.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { TOOLBOX, ToolsModule } from "../tools/tools.module.ts";
import { finishDeletion, finishErasure } from "./finish.ts";
import { startRetention } from "./retention.ts";

const STOP_RETENTION = token<Stop>("stop retention");

@Controller()
class RemovalController {
  constructor(
    @Inject(shared("bus")) readonly bus: Bus,
    @Inject(shared("messenger")) readonly messenger: Messenger,
    @Inject(shared("deletions")) readonly deletions: Deletions,
    @Inject(shared("logger")) readonly logger: Logger,
    @Inject(Journals) readonly journals: Journals,
    @Inject(Ledger) readonly ledger: Ledger,
    @Inject(Signer) private readonly signer: Signer,
    @Inject(RunWorker) private readonly worker: RunWorker,
    @Inject(SuspendedRuns) private readonly suspended: SuspendedRuns,
    @Inject(TOOLBOX) private readonly toolbox: Toolbox,
    @Inject(READ_CACHES) private readonly readCaches: readonly ReadCache[],
  ) {}

  @OnHandOff(handOffs.runErased, { concurrency: 4 })
  erase(message: MessageOf<typeof handOffs.runErased>): Promise<void> {
    return finishErasure(this, message);
  }

  @OnHandOff(handOffs.tenantDeleting, { concurrency: 4 })
  delete(message: MessageOf<typeof handOffs.tenantDeleting>): Promise<void> {
    return finishDeletion(this, message);
  }

  @OnQuery(executorQueries.updateLedger)
  async updateLedger({
    tenant,
  }: RequestOf<typeof executorQueries.updateLedger>): Promise<{ signer: string }> {
    await this.ledger.update(tenant);
    return { signer: fingerprintOf(this.signer.publicKey) };
  }

  @OnErasure()
  async forget({ tenant, isDeleted }: ErasureNotice): Promise<void> {
    for (const cache of this.readCaches) cache.forget(tenant);
    this.suspended.forget(tenant);
    if (!isDeleted) return;
    this.worker.interrupt(tenant, new Error("The tenant has been deleted."));
    await this.toolbox.forget(tenant);
  }
}

/** Erasure, the deletion of tenants, retention, and the ledger that accounts for them. */
@Module({
  imports: [ToolsModule, CacheModule, LifecycleModule],
  controllers: [RemovalController],
  providers: [
    provide(Ledger, { bus: shared("bus"), signer: Signer }),
    provideFactory(
      STOP_RETENTION,
      {
        bus: shared("bus"),
        messenger: shared("messenger"),
        ledger: Ledger,
        control: shared("control"),
        logger: shared("logger"),
        quotas: setting("quotas"),
      },
      startRetention,
    ),
  ],
})
export class RemovalModule implements OnModuleDestroy {
  constructor(@Inject(STOP_RETENTION) readonly onModuleDestroy: Stop) {}
}
