import { type Analysis, limitError, type Limits, type Program, type RunError } from "@reprise/contracts";
import { isStackOverflow, ProgramError, tooDeep } from "@reprise/language/syntax";
import { analyzeCode } from "../passes/analyze-code.ts";
import { bySourcePosition, inLogicalOrder } from "../passes/graph/logical-order.ts";
import type { ToolDirectory } from "../passes/semantics/tool-directory.ts";
import { type ToolUse, toolUsesOfTasks } from "../passes/tool-uses/find-tool-uses.ts";
import { analyzeTaskList } from "../task-list/analyze-task-list.ts";

export interface AnalysisRequest {
  readonly program: Program;
  readonly limits: Pick<Limits, "sourceBytes" | "nestingDepth">;
  readonly directory: ToolDirectory;
}

export interface Analyzed {
  readonly kind: "analyzed";
  readonly analysis: Analysis;
  readonly uses: readonly ToolUse[];
}

export type AnalysisResult = Analyzed | { readonly kind: "refused"; readonly error: RunError };

/** Pure. Its time is not bounded: the service runs it through `BoundedAnalyzer`. */
export function analyze({ program, limits, directory }: AnalysisRequest): AnalysisResult {
  const nestingDepthMax = limits.nestingDepth;
  try {
    checkSize(program, limits);
    if (program.kind === "tasks") {
      const analysis = { program, ...analyzeTaskList(program.tasks, directory, nestingDepthMax) };
      return { kind: "analyzed", analysis, uses: toolUsesOfTasks(program.tasks, analysis.logical.nodes) };
    }
    const { nodes, edges, units, script, uses } = analyzeCode(program.code, {
      directory,
      nestingDepthMax,
      idPrefix: "n",
    });
    const logical = inLogicalOrder(nodes, edges, bySourcePosition);
    return {
      kind: "analyzed",
      analysis: { program, logical, units, body: { kind: "program", script } },
      uses,
    };
  } catch (thrown) {
    if (thrown instanceof ProgramError) return { kind: "refused", error: thrown.error };
    if (isStackOverflow(thrown)) return { kind: "refused", error: tooDeep(nestingDepthMax).error };
    throw thrown;
  }
}

export function sourceText(program: Program): string {
  return program.kind === "code" ? program.code : JSON.stringify(program.tasks);
}

function checkSize(program: Program, { sourceBytes }: AnalysisRequest["limits"]): void {
  const bytes = Buffer.byteLength(sourceText(program));
  if (bytes > sourceBytes)
    throw new ProgramError(limitError("sourceBytes", sourceBytes, `The program has ${bytes} bytes`));
}
