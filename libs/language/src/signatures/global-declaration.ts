import { TypeNames } from "./references.ts";
import { callableOfTool, type DescribedTool, FULL_DETAIL } from "./signature.ts";

/** A .d.ts file that declares one tool as the global function `name`, and keeps its named types to itself. */
export function globalDeclarationOf(tool: DescribedTool, name: string): string {
  const { type, definitions } = callableOfTool(tool, new TypeNames(), { ...FULL_DETAIL, commentChars: 0 });
  return [`declare global { function ${name}${type}; }`, ...definitions, "export {};"].join("\n");
}
