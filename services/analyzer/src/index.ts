import { type RunningService, type ServiceContext, startMicroservice } from "@reprise/service";
import { AnalyzerModule } from "./analyzer.module.ts";

export { analyse, type AnalysisRequest, type AnalysisResult } from "./analyse.ts";
export { printAnalysis } from "./print-analysis.ts";
export { directoryOf, type ToolDirectory } from "./semantics/tool-directory.ts";

export function startAnalyzer(context: ServiceContext): Promise<RunningService> {
  return startMicroservice(AnalyzerModule, context);
}
