import { Controller, Inject, Module } from "@nestjs/common";
import { compilerQueries, handOffs, type MessageOf, type Plan, type RequestOf } from "@reprise/contracts";
import type { ErasureNotice } from "@reprise/platform/context";
import { type HandOffDelivery, OnErasure, OnHandOff, OnQuery, provide, shared } from "@reprise/platform/nest";
import { Optimizer } from "./planning/optimizer.ts";

const CONCURRENCY = 16;

@Controller()
class OptimizerController {
  readonly #optimizer: Optimizer;

  constructor(@Inject(Optimizer) optimizer: Optimizer) {
    this.#optimizer = optimizer;
  }

  @OnHandOff(handOffs.dagBuilt, { concurrency: CONCURRENCY })
  built(message: MessageOf<typeof handOffs.dagBuilt>, delivery: HandOffDelivery): Promise<void> {
    return this.#optimizer.handle(message, delivery);
  }

  @OnQuery(compilerQueries.optimize)
  async optimize({ tenant, analysis, options }: RequestOf<typeof compilerQueries.optimize>): Promise<Plan> {
    return this.#optimizer.plan(tenant, analysis, options);
  }

  @OnErasure()
  async forget({ tenant }: ErasureNotice): Promise<void> {
    this.#optimizer.forget(tenant);
  }
}

@Module({
  controllers: [OptimizerController],
  providers: [provide(Optimizer, { messenger: shared("messenger"), logger: shared("logger") })],
})
export class OptimizerModule {}
