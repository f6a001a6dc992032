// What a program gives each tool, and expects back. It needs no schema, so it is cached with the analysis.
import type { ListedTask, LogicalNode, Position } from "@reprise/contracts";
import type { Span } from "@reprise/language/source";
import type { Node } from "@reprise/language/syntax";
import type { Bindings } from "../semantics/bindings.ts";
import type { Semantics } from "../semantics/semantics.ts";
import { Certainty } from "./certainty.ts";
import { followResult } from "./result-flow.ts";
import { type WrittenValue, writtenValueOf, writtenValueOfJson } from "./written-value.ts";

export interface ToolUse {
  readonly tool: string;
  readonly place: Position | { readonly task: string };
  readonly input: WrittenValue;
  /** Every run that completes makes the call, and sees it succeed. */
  readonly mustSucceed: boolean;
  /** The fields of the result that every run takes for granted. */
  readonly reads: readonly { readonly path: readonly string[]; readonly at: Position }[];
  /** Those of each item of a list in it. The list may be empty, so these never refuse a program. */
  readonly itemReads?: ToolUse["reads"];
  readonly unawaited: readonly { readonly at: Position; readonly isCertain: boolean }[];
  /** Where the script names the tool, if the call gives the tool's usual result. */
  readonly callee?: Span;
}

/** With these a program can give any value any field. */
const CHANGES_ANYTHING = /\.prototype\b(?!\.\w+\.call\b)|__proto__|PrototypeOf|\beval\b/;

/** The value of a constant that is used nowhere else, and so cannot have been changed. */
function spelledOut(input: Node, bindings: Bindings): Node | null {
  const { declaration, reads = [] } = bindings.of(input) ?? {};
  const declarator = declaration?.parent;
  if (declarator?.type !== "VariableDeclarator" || declarator.id !== declaration) return input;
  return declarator.parent.kind === "const" && reads.length === 1 ? declarator.init : input;
}

export function findToolUses(semantics: Semantics): ToolUse[] {
  const { source, bindings, callees } = semantics;
  const certainty = new Certainty(semantics);
  const isPlain = !CHANGES_ANYTHING.test(source.text);
  const positionOf = (node: Node): Position => source.positionAt(node.range[0]);
  return [...callees].flatMap(([call, callee]): ToolUse[] => {
    if (callee.kind !== "tool" || !callee.known || call.type !== "CallExpression") return [];
    const [input, options] = call.arguments;
    // With options, the result may be the raw one.
    const isUsual = options === undefined && input?.type !== "SpreadElement";
    const { reads, itemReads, unawaited } = followResult(call, bindings, certainty);
    const placed = (found: typeof reads): ToolUse["reads"] =>
      isUsual && isPlain ? found.map(({ path, node }) => ({ path, at: positionOf(node) })) : [];
    return [
      {
        tool: callee.tool,
        place: positionOf(call),
        input: input
          ? writtenValueOf(isPlain ? spelledOut(input, bindings) : input, semantics)
          : writtenValueOfJson({}),
        mustSucceed: certainty.alwaysRuns(call) && certainty.isAwaited(call),
        reads: placed(reads),
        itemReads: placed(itemReads),
        unawaited: unawaited.map(({ node, isCertain }) => ({
          at: positionOf(node),
          isCertain: isCertain && isPlain,
        })),
        ...(isUsual && { callee: call.callee.range }),
      },
    ];
  });
}

/** `nodes` have the tools' exact ids. */
export function toolUsesOfTasks(tasks: readonly ListedTask[], nodes: readonly LogicalNode[]): ToolUse[] {
  const tools = new Map(nodes.filter(({ kind }) => kind === "tool").map(({ id, tool }) => [id, tool]));
  const allRun = tasks.every(({ when }) => when === undefined);
  return tasks.flatMap(({ id, args = {} }) => {
    const tool = tools.get(id);
    if (tool === undefined) return [];
    const input = writtenValueOfJson(args);
    return [{ tool, place: { task: id }, input, mustSucceed: allRun, reads: [], unawaited: [] }];
  });
}
