import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import { OptimizerModule } from "./optimizer.module.ts";

export { optimize, type PlanOptions } from "./planning/optimize.ts";

export function startOptimizer(context: ServiceContext): Promise<RunningService> {
  return startMicroservice(OptimizerModule, context);
}
