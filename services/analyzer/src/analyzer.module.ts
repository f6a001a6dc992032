import { Module } from "@nestjs/common";
import { AnalysisModule } from "./analysis/analysis.module.ts";
import { CheckingModule } from "./checking/checking.module.ts";
import { SubmissionsModule } from "./submissions/submissions.module.ts";

@Module({ imports: [AnalysisModule, CheckingModule, SubmissionsModule] })
export class AnalyzerModule {}
