import { Module } from "@nestjs/common";
import { provide, setting, shared } from "@reprise/platform/nest";
import { CheckpointsModule } from "./checkpoints/checkpoints.module.ts";
import { AgentController } from "./loop/agent.controller.ts";
import { Agent } from "./loop/agent.ts";
import { StepRunner } from "./loop/step-runner.ts";
import { ToolCaller } from "./tools/tool-caller.ts";
import { ToolsModule } from "./tools/tools.module.ts";

@Module({
  imports: [ToolsModule, CheckpointsModule],
  controllers: [AgentController],
  providers: [
    provide(StepRunner, { logger: shared("logger"), models: setting("models"), tools: ToolCaller }),
    provide(Agent, {
      bus: shared("bus"),
      messenger: shared("messenger"),
      logger: shared("logger"),
      models: setting("models"),
      chat: setting("chat"),
      steps: StepRunner,
    }),
  ],
})
export class AgentModule {}
