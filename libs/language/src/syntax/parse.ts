import { limitError } from "@reprise/contracts";
import { parse, TSError, type TSESTree } from "@typescript-eslint/typescript-estree";
import { isStackOverflow, ProgramError, syntaxError } from "./program-error.ts";
import { childrenOf, type Node, type NodeOf, skipTrivia } from "./tree.ts";

/** A text read as the body of an async function. Every range is an offset in `text`. */
export interface ParsedSource {
  readonly text: string;
  readonly program: TSESTree.Program;
  readonly root: NodeOf<"FunctionExpression">;
}

/** Where an expression starts with `async`, TypeScript parses all of it once more, to see if it is an arrow function. */
const OPENING = "(void async function () {";
const CLOSING = "\n})";
/** The program, a statement, the function and its block. */
const WRAPPER_DEPTH = 4;
const ANONYMOUS_FUNCTION = /(?:async\s+)?function\s*[(<]/y;
// Nothing reads `loc`, but turning it off deletes it from each node, which makes every later pass slower.
const OPTIONS = { range: true, loc: true, filePath: "program.ts", jsDocParsingMode: "none" } as const;

/** TypeScript's parser keeps state from a parse that was cut short, until it has finished another. */
export function resetParser(): void {
  parse("", OPTIONS);
}

export function parseBody(text: string, nestingDepthMax: number): ParsedSource {
  ANONYMOUS_FUNCTION.lastIndex = skipTrivia(text, 0);
  // The only statement in which a function may have no name.
  const opening = ANONYMOUS_FUNCTION.test(text) ? `${OPENING}export default ` : OPENING;
  const program = parseWrapped(text, opening, nestingDepthMax);
  const [statement] = program.body;
  if (statement?.type === "ExpressionStatement" && statement.expression.type === "UnaryExpression")
    statement.expression = statement.expression.argument;
  linkTree(program, opening.length, nestingDepthMax);

  const root = statement?.type === "ExpressionStatement" ? statement.expression : undefined;
  if (program.body.length > 1 || root?.type !== "FunctionExpression") {
    let wrapper: Node = program;
    while (wrapper.type !== "FunctionExpression") wrapper = childrenOf(wrapper)[0]!;
    throw syntaxError("Unexpected token '}'", wrapper.range[1] - 1);
  }
  return { text, program, root };
}

function parseWrapped(text: string, opening: string, nestingDepthMax: number): TSESTree.Program {
  try {
    return parse(opening + text + CLOSING, OPTIONS);
  } catch (thrown) {
    if (thrown instanceof TSError) {
      const offset = thrown.location.start.offset - opening.length;
      const lineStart = text.lastIndexOf("\n", offset) + 1;
      if (text.startsWith("```", lineStart)) throw strayFence(lineStart);
      throw syntaxError(thrown.message, Math.min(Math.max(offset, 0), text.trimEnd().length));
    }
    resetParser();
    if (isStackOverflow(thrown)) throw tooDeep(nestingDepthMax);
    // The parser asserts on some malformed input instead of reporting it.
    throw syntaxError("The program cannot be parsed.", skipTrivia(text, 0));
  }
}

/** Links parents, takes the wrapper out of the ranges, and checks the depth before any pass recurses. */
function linkTree(program: Node, shift: number, nestingDepthMax: number): void {
  let level = [program];
  for (let depth = 1 - WRAPPER_DEPTH; level.length > 0; depth++) {
    if (depth > nestingDepthMax) throw tooDeep(nestingDepthMax, level[0]!.range[0] - shift);
    const next: Node[] = [];
    for (const node of level) {
      for (const child of childrenOf(node)) {
        if (child.parent === node) continue;
        child.parent = node;
        next.push(child);
      }
      node.range = [node.range[0] - shift, node.range[1] - shift];
    }
    level = next;
  }
}

export function strayFence(offset: number): ProgramError {
  return syntaxError("Unexpected Markdown fence. Send the program as one block.", offset);
}

export function tooDeep(nestingDepthMax: number, offset?: number): ProgramError {
  const error = limitError("nestingDepth", nestingDepthMax, "The program is nested too deeply");
  return new ProgramError(error, offset);
}
