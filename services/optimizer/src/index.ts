import { type RunningService, type ServiceContext, startMicroservice } from "@reprise/service";
import { OptimizerModule } from "./optimizer.module.ts";

export { optimise, type PlanOptions } from "./optimise.ts";
export { printPlan } from "./print-plan.ts";

export function startOptimizer(context: ServiceContext): Promise<RunningService> {
  return startMicroservice(OptimizerModule, context);
}
