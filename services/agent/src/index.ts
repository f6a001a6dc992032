import { type RunningService, type ServiceContext, startMicroservice } from "@reprise/service";
import { AgentModule } from "./agent.module.ts";

export function startAgent(context: ServiceContext): Promise<RunningService> {
  return startMicroservice(AgentModule, context);
}
