import { type Analysis, handOffs, type MessageOf, type Plan } from "@reprise/contracts";
import { compileHandOff, dedupeIdOf, type StageDependencies, TenantCache } from "@reprise/platform/compiling";
import type { HandOffDelivery } from "@reprise/platform/nest";
import { giveWayIfLarge, runInSlices } from "@reprise/util/slicing";
import { planningSteps, type PlanOptions } from "./optimize.ts";

/** Plans a tenant's programs, and caches the plans. */
export class Optimizer {
  readonly #dependencies: StageDependencies;
  readonly #plans = new TenantCache<Plan>();

  constructor(dependencies: StageDependencies) {
    this.#dependencies = dependencies;
  }

  /** Hands the run on to the executors, with its plan. */
  handle(
    { tenant, submission, analysis }: MessageOf<typeof handOffs.dagBuilt>,
    delivery: HandOffDelivery,
  ): Promise<void> {
    const { messenger } = this.#dependencies;
    return compileHandOff(this.#dependencies, submission, delivery, async () => {
      const plan = await this.plan(tenant, analysis, submission.options);
      const options = { dedupeId: dedupeIdOf(submission, "optimized"), isRelay: true };
      await messenger.handOff(handOffs.dagOptimized, { tenant, submission, plan }, options);
      return undefined;
    });
  }

  async plan(tenant: string, analysis: Analysis, options: PlanOptions): Promise<Plan> {
    const key = [analysis, options.fusion, options.maxFusionSize, options.parallel];
    const known = this.#plans.get(tenant, key);
    if (known) return known;
    await giveWayIfLarge(analysis);
    const plan = await runInSlices(planningSteps(analysis, options));
    await giveWayIfLarge(plan);
    this.#plans.set(tenant, key, plan);
    return plan;
  }

  forget(tenant: string): void {
    this.#plans.forget(tenant);
  }
}
