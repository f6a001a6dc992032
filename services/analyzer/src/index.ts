import type { RunningService, ServiceContext } from "@reprise/platform/context";
import { startMicroservice } from "@reprise/platform/nest";
import { AnalyzerModule } from "./analyzer.module.ts";

export { analyze } from "./analysis/analyze.ts";
export { checkSchemas } from "./checking/schema-check.ts";
export { directoryOf } from "./passes/semantics/tool-directory.ts";

export function startAnalyzer(context: ServiceContext): Promise<RunningService> {
  return startMicroservice(AnalyzerModule, context);
}
