import { Controller, Inject, Module } from "@nestjs/common";
import { compilerQueries, handOffs, type MessageOf, type Plan, type RequestOf } from "@reprise/contracts";
import { compileHandOff, TenantCache } from "@reprise/platform/compiling";
import { CONTEXT, type ErasureNotice, type ServiceContext } from "@reprise/platform/context";
import { type HandOffDelivery, OnErasure, OnHandOff, OnQuery } from "@reprise/platform/nest";
import { optimize } from "./planning/optimize.ts";

const CONCURRENCY = 16;

@Controller()
class OptimizerController {
  readonly #context: ServiceContext;
  readonly #plans = new TenantCache<Plan>();

  constructor(@Inject(CONTEXT) context: ServiceContext) {
    this.#context = context;
  }

  @OnHandOff(handOffs.dagBuilt, { concurrency: CONCURRENCY })
  built(
    { tenant, submission, analysis }: MessageOf<typeof handOffs.dagBuilt>,
    delivery: HandOffDelivery,
  ): Promise<void> {
    return compileHandOff(this.#context, submission, delivery, async () => {
      const plan = await this.optimize({ tenant, analysis, options: submission.options });
      const options = { dedupeId: `${submission.run}.optimized`, isRelay: true };
      await this.#context.messenger.handOff(handOffs.dagOptimized, { tenant, submission, plan }, options);
      return undefined;
    });
  }

  @OnQuery(compilerQueries.optimize)
  async optimize({ tenant, analysis, options }: RequestOf<typeof compilerQueries.optimize>): Promise<Plan> {
    const { fusion, maxFusionSize, parallel } = options;
    const key = [analysis, fusion, maxFusionSize, parallel];
    const known = this.#plans.get(tenant, key);
    if (known) return known;
    const plan = optimize(analysis, options);
    this.#plans.set(tenant, key, plan);
    return plan;
  }

  @OnErasure()
  async forget({ tenant }: ErasureNotice): Promise<void> {
    this.#plans.forget(tenant);
  }
}

@Module({ controllers: [OptimizerController] })
export class OptimizerModule {}
