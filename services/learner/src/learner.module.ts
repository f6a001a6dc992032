import { Module } from "@nestjs/common";
import { LearnerController } from "./learner.controller.ts";

@Module({ controllers: [LearnerController] })
export class LearnerModule {}
