// Serves the agent over the bus, so that a model's searches and runs take the same way as any caller's.
import {
  Controller,
  Inject,
  Module,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from "@nestjs/common";
import { type Discovery, gatewayQueries, type ReplyOf, type RequestOf } from "@reprise/contracts";
import { CONTEXT, type RunningService, type ServiceContext } from "@reprise/platform/context";
import { OnQuery, startMicroservice } from "@reprise/platform/nest";
import { Discoverer } from "../discovery/discoverer.ts";
import { LearnerLink } from "../discovery/learner-link.ts";
import { withRoleAtMost } from "../http/call-guard.ts";
import { Runs } from "../runs/runs.ts";

const { discover, submit } = gatewayQueries;

@Controller()
class DeskController {
  constructor(
    @Inject(Runs) private readonly runs: Runs,
    @Inject(Discoverer) private readonly discoverer: Discoverer,
  ) {}

  @OnQuery(discover)
  discover({ tenant, request }: RequestOf<typeof discover>): Promise<Discovery> {
    return this.discoverer.discover(tenant, request);
  }

  @OnQuery(submit)
  async submit(asked: RequestOf<typeof submit>): Promise<ReplyOf<typeof submit>> {
    const { tenant, by, conversation, request, idempotencyKey } = asked;
    const model = withRoleAtMost({ ...by, tenant }, "agent");
    const { id } = await this.runs.submit(model, { ...request, conversation }, { idempotencyKey });
    return { run: id };
  }
}

@Module({ controllers: [DeskController] })
class DeskModule {}

/** Opens with the gateway, if a model is configured. */
export class AgentDesk implements OnApplicationBootstrap, OnModuleDestroy {
  #service: RunningService | undefined;

  constructor(
    @Inject(CONTEXT) private readonly context: ServiceContext,
    @Inject(Runs) private readonly runs: Runs,
  ) {}

  async onApplicationBootstrap(): Promise<void> {
    const { config, messenger } = this.context;
    if (Object.keys(config.models).length === 0) return;
    const learner = new LearnerLink(messenger, config.chat.learnerWaitMs);
    const providers = [
      { provide: Runs, useValue: this.runs },
      { provide: Discoverer, useValue: new Discoverer(this.context, learner) },
    ];
    this.#service = await startMicroservice(DeskModule, this.context, { providers });
  }

  async onModuleDestroy(): Promise<void> {
    await this.#service?.stop();
  }
}
