import { Controller, Inject, Module, type OnModuleDestroy } from "@nestjs/common";
import type { Bus, Messenger, Stop } from "@reprise/bus";
import { handOffs, type MessageOf } from "@reprise/contracts";
import type { Deletions } from "@reprise/control";
import type { ErasureNotice } from "@reprise/platform/context";
import type { Logger } from "@reprise/platform/logging";
import { OnErasure, OnHandOff, provideFactory, setting, shared, token } from "@reprise/platform/nest";
import { CacheModule, READ_CACHES } from "../cache/cache.module.ts";
import type { ReadCache } from "../calls/read-cache.ts";
import { LifecycleModule } from "../lifecycle/lifecycle.module.ts";
import { RunWorker } from "../lifecycle/run-worker.ts";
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
    @Inject(RunWorker) private readonly worker: RunWorker,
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

  @OnErasure()
  async forget({ tenant, isDeleted }: ErasureNotice): Promise<void> {
    for (const cache of this.readCaches) cache.forget(tenant);
    if (!isDeleted) return;
    this.worker.interrupt(tenant, new Error("The tenant has been deleted."));
    await this.toolbox.forget(tenant);
  }
}

/** Erasure, the deletion of tenants, and retention. */
@Module({
  imports: [ToolsModule, CacheModule, LifecycleModule],
  controllers: [RemovalController],
  providers: [
    provideFactory(
      STOP_RETENTION,
      { bus: shared("bus"), control: shared("control"), logger: shared("logger"), quotas: setting("quotas") },
      startRetention,
    ),
  ],
})
export class RemovalModule implements OnModuleDestroy {
  constructor(@Inject(STOP_RETENTION) readonly onModuleDestroy: Stop) {}
}
