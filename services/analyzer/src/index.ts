import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import { AnalyzerModule } from "./analyzer.module.ts";

export { analyze, type AnalysisRequest, type AnalysisResult } from "./analysis/analyze.ts";
export { printAnalysis } from "../../../tests/compiler/print-analysis.ts";
export { directoryOf, type ToolDirectory } from "./passes/semantics/tool-directory.ts";

export function startAnalyzer(context: ServiceContext): Promise<RunningService> {
  return startMicroservice(AnalyzerModule, context);
}
