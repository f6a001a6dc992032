// Has TypeScript follow tools' results through loops, callbacks and arrays. All that it finds is a hint.
import type { CopiedSpan, Diagnostic } from "@reprise/contracts";
import { type DescribedTool, globalDeclarationOf } from "@reprise/language/signatures";
import { Lines, originalOffset, Rewriter, type Span } from "@reprise/language/source";
import type { LanguageService } from "./language-service.ts";
import { DIAGNOSTICS_MAX } from "./schema-check.ts";
import { findDoubts, type ToolFile } from "./type-doubts.ts";

export interface TypeCheckRequest {
  /** As submitted. */
  readonly code: string;
  /** Its annotations and casts are erased, as they are when it runs, so a wrong one does no harm. */
  readonly script: { readonly text: string; readonly copied: CopiedSpan[]; readonly freePrefix: string };
  /** Only the tools that the program calls, each with the places that name it. */
  readonly tools: readonly (DescribedTool & { readonly id: string; readonly callees: readonly Span[] })[];
}

const PROGRAM_FILE = "/program.ts";

export function typeCheck({ code, script, tools }: TypeCheckRequest, service: LanguageService): Diagnostic[] {
  const files = new Map<string, string>();
  const toolFiles = new Map<string, ToolFile>();
  // The analyzer has resolved every alias and spelling, so each call can name its tool's declaration directly.
  const out = new Rewriter(script.text);
  out.wrap([0, script.text.length], "(async function () {", "\n});");
  for (const [index, tool] of tools.entries()) {
    const name = `${script.freePrefix}tool${index}`;
    files.set(`/${name}.d.ts`, globalDeclarationOf(tool, name));
    toolFiles.set(`/${name}.d.ts`, { tool: tool.id, isObserved: tool.outputSchema === undefined });
    for (const callee of tool.callees) out.replace(callee, name);
  }
  const { text, copied } = out.finish();
  const program = service.programOf(files.set(PROGRAM_FILE, text));
  const lines = new Lines(code);
  return findDoubts(program.getSourceFile(PROGRAM_FILE)!, program.getTypeChecker(), toolFiles)
    .take(DIAGNOSTICS_MAX)
    .map(({ node, message }): Diagnostic => {
      const offset = originalOffset(script.copied, originalOffset(copied, node.getStart()));
      return { ...lines.positionAt(offset), severity: "hint", message };
    })
    .toArray();
}
