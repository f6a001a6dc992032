import { Module } from "@nestjs/common";
import { CapabilitiesController } from "./capabilities/capabilities.controller.ts";
import { ForesightController } from "./foresight/foresight.controller.ts";
import { LearnerController } from "./learner.controller.ts";

@Module({ controllers: [LearnerController, CapabilitiesController, ForesightController] })
export class LearnerModule {}
