import { Controller, Inject, type OnModuleDestroy, type OnModuleInit } from "@nestjs/common";
import { handOffs, type MessageOf } from "@reprise/contracts";
import { CONTEXT, type ErasureNotice, type ServiceContext } from "@reprise/platform/context";
import { OnErasure, OnHandOff } from "@reprise/platform/nest";
import { Executor } from "../executor.ts";
import { finishDeletion, finishErasure } from "./finish.ts";
import { retainUntil } from "./retention.ts";

@Controller()
export class RemovalController implements OnModuleInit, OnModuleDestroy {
  readonly #stopping = new AbortController();
  #retaining: Promise<void> | undefined;

  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    @Inject(Executor) private readonly executor: Executor,
  ) {}

  onModuleInit(): void {
    this.#retaining = retainUntil(this.#stopping.signal, this.context);
  }

  async onModuleDestroy(): Promise<void> {
    this.#stopping.abort();
    await this.#retaining;
  }

  @OnHandOff(handOffs.runErased, { concurrency: 4 })
  erase(message: MessageOf<typeof handOffs.runErased>): Promise<void> {
    return finishErasure(this.context, message);
  }

  @OnHandOff(handOffs.tenantDeleting, { concurrency: 4 })
  delete(message: MessageOf<typeof handOffs.tenantDeleting>): Promise<void> {
    return finishDeletion(this.context, message);
  }

  @OnErasure()
  async forget({ tenant, isDeleted }: ErasureNotice): Promise<void> {
    const { keeper, engine } = this.executor;
    for (const shortcut of engine.shortcuts) shortcut.forget(tenant);
    if (!isDeleted) return;
    keeper.interrupt(tenant, new Error("The tenant has been deleted."));
    await engine.toolbox.forget(tenant);
  }
}
