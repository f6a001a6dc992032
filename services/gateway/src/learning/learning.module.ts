import { Module } from "@nestjs/common";
import { provide, shared } from "@reprise/platform/nest";
import { CapabilitiesController } from "./capabilities.controller.ts";
import { CapabilityChecksController } from "./capability-checks.controller.ts";
import { CapabilityVersionsController } from "./capability-versions.controller.ts";
import { LearnerClient } from "./learner-client.ts";
import { LearningController } from "./learning.controller.ts";
import { PredictionController } from "./prediction.controller.ts";

@Module({
  controllers: [
    LearningController,
    CapabilitiesController,
    CapabilityVersionsController,
    CapabilityChecksController,
    PredictionController,
  ],
  providers: [provide(LearnerClient, { messenger: shared("messenger") })],
  exports: [LearnerClient],
})
export class LearningModule {}
