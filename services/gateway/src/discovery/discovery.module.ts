import { Module } from "@nestjs/common";
import { provide, setting, shared } from "@reprise/platform/nest";
import { LearnerClient } from "../learning/learner-client.ts";
import { LearningModule } from "../learning/learning.module.ts";
import { RunsModule } from "../runs/runs.module.ts";
import { Discoverer } from "./discoverer.ts";
import { DiscoveryController } from "./discovery.controller.ts";

export const discovererProvider = provide(Discoverer, {
  control: shared("control"),
  logger: shared("logger"),
  mcp: setting("mcp"),
  learner: LearnerClient,
});

@Module({
  imports: [LearningModule, RunsModule],
  controllers: [DiscoveryController],
  providers: [discovererProvider],
  exports: [Discoverer],
})
export class DiscoveryModule {}
