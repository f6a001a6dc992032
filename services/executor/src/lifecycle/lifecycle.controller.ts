import { Controller, Inject, type OnModuleDestroy, type OnModuleInit } from "@nestjs/common";
import type { Bus, Messenger, Stop } from "@reprise/bus";
import type { Config } from "@reprise/config";
import { handOffs, type MessageOf } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { type HandOffDelivery, OnHandOff, setting, shared } from "@reprise/platform/nest";
import { DueRunSweeper, SWEEP_EVERY_MS } from "./due-runs.ts";
import { Pacer } from "./pacer.ts";
import { repeat } from "./repeat.ts";
import { RunWorker } from "./run-worker.ts";
import { postDecision } from "./webhook.ts";

@Controller()
export class LifecycleController implements OnModuleInit, OnModuleDestroy {
  readonly #pacer = new Pacer();
  #stopSweeping: Stop | undefined;

  constructor(
    @Inject(RunWorker) private readonly worker: RunWorker,
    @Inject(shared("bus")) private readonly bus: Bus,
    @Inject(shared("messenger")) private readonly messenger: Messenger,
    @Inject(shared("logger")) private readonly logger: Logger,
    @Inject(setting("decisions")) private readonly decisions: Config["decisions"],
    @Inject(setting("http")) private readonly http: Config["http"],
  ) {}

  onModuleInit(): void {
    const warn = (err: unknown): void => this.logger.warn({ err }, "A sweep failed.");
    const sweeper = new DueRunSweeper(this.bus, this.messenger);
    this.#stopSweeping = repeat(() => sweeper.sweep(Date.now()).catch(warn), SWEEP_EVERY_MS);
  }

  async onModuleDestroy(): Promise<void> {
    await this.#stopSweeping?.();
  }

  @OnHandOff(handOffs.layerReady, { concurrency: ({ config }) => config.executor.slots })
  async run(message: MessageOf<typeof handOffs.layerReady>, delivery: HandOffDelivery): Promise<void> {
    await this.#pacer.turnOf(message.tenant);
    await this.worker.take(message, delivery);
  }

  @OnHandOff(handOffs.decisionOpened)
  post(message: MessageOf<typeof handOffs.decisionOpened>, { attempt }: HandOffDelivery): Promise<void> {
    return postDecision(
      { decisions: this.decisions, http: this.http, logger: this.logger },
      message,
      attempt,
    );
  }
}
