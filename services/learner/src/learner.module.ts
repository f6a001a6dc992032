import { Module } from "@nestjs/common";
import { CapabilitiesModule } from "./capabilities/capabilities.module.ts";
import { DiscoveryModule } from "./discovery/discovery.module.ts";
import { IngestionModule } from "./ingestion/ingestion.module.ts";
import { ShapesModule } from "./shapes/shapes.module.ts";
import { TrainingModule } from "./training/training.module.ts";

@Module({ imports: [IngestionModule, CapabilitiesModule, TrainingModule, DiscoveryModule, ShapesModule] })
export class LearnerModule {}
