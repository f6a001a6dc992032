import { Module } from "@nestjs/common";
import { ForesightController } from "./foresight/foresight.controller.ts";
import { LearnerController } from "./learner.controller.ts";

@Module({ controllers: [LearnerController, ForesightController] })
export class LearnerModule {}
