import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import { AgentModule } from "./agent.module.ts";

export function startAgent(context: ServiceContext): Promise<RunningService> {
  return startMicroservice(AgentModule, context);
}
