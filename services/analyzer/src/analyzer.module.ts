import { Module } from "@nestjs/common";
import { AnalysisModule } from "./analysis/analysis.module.ts";
import { SubmissionsModule } from "./submissions/submissions.module.ts";

@Module({ imports: [AnalysisModule, SubmissionsModule] })
export class AnalyzerModule {}
