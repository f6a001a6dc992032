import { Controller, Inject } from "@nestjs/common";
import {
  type CacheStatistics,
  executorQueries,
  handOffs,
  type MessageOf,
  type ReplayReport,
  type RequestOf,
} from "@reprise/contracts";
import { type HandOffDelivery, OnHandOff, OnQuery } from "@reprise/platform/nest";
import { Executor } from "./executor.ts";
import { admitPlan, admitRefusal } from "./intake.ts";
import { Pacer } from "./pacer.ts";
import { announce } from "./steering/webhook.ts";

@Controller()
export class ExecutorController {
  readonly #pacer = new Pacer();

  constructor(@Inject(Executor) private readonly executor: Executor) {}

  @OnHandOff(handOffs.dagOptimized, { concurrency: 64 })
  admit(
    { submission, plan }: MessageOf<typeof handOffs.dagOptimized>,
    { attempt }: HandOffDelivery,
  ): Promise<void> {
    return admitPlan(this.executor, submission, plan, attempt);
  }

  @OnHandOff(handOffs.codeRefused, { concurrency: 32 })
  refuse(
    { submission, error }: MessageOf<typeof handOffs.codeRefused>,
    { attempt }: HandOffDelivery,
  ): Promise<void> {
    return admitRefusal(this.executor, submission, error, attempt);
  }

  @OnHandOff(handOffs.layerReady, { concurrency: ({ config }) => config.executor.slots })
  async run(message: MessageOf<typeof handOffs.layerReady>, delivery: HandOffDelivery): Promise<void> {
    await this.#pacer.turnOf(message.tenant);
    await this.executor.keeper.take(message, delivery);
  }

  @OnHandOff(handOffs.hilDecision, { concurrency: 64 })
  decide(message: MessageOf<typeof handOffs.hilDecision>): Promise<void> {
    return this.executor.helm.deliver({ kind: "answer", ...message });
  }

  @OnHandOff(handOffs.runCommand, { concurrency: 64 })
  command(message: MessageOf<typeof handOffs.runCommand>): Promise<void> {
    return this.executor.helm.deliver({ kind: "command", ...message });
  }

  @OnHandOff(handOffs.decisionOpened)
  announce(message: MessageOf<typeof handOffs.decisionOpened>, { attempt }: HandOffDelivery): Promise<void> {
    return announce(this.executor.engine.context, message, attempt);
  }

  @OnQuery(executorQueries.ready)
  async ready(): Promise<object> {
    await this.executor.engine.toolbox.loaded;
    return {};
  }

  @OnQuery(executorQueries.catalogue)
  async catalogue({ tenant }: RequestOf<typeof executorQueries.catalogue>): Promise<object> {
    await this.executor.engine.toolbox.published(tenant);
    return {};
  }

  @OnQuery(executorQueries.cache)
  async cache({ tenant }: RequestOf<typeof executorQueries.cache>): Promise<CacheStatistics> {
    return this.executor.engine.cache.statistics(tenant);
  }

  @OnQuery(executorQueries.replay)
  replay(request: RequestOf<typeof executorQueries.replay>): Promise<ReplayReport> {
    return this.executor.replay(request);
  }

  @OnQuery(executorQueries.fork)
  fork(request: RequestOf<typeof executorQueries.fork>): Promise<{ run: string }> {
    return this.executor.fork(request);
  }
}
