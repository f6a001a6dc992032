// TypeScript's parser accepts much that JavaScript forbids. V8 has the last word, and here it runs nothing.
import { Script } from "node:vm";
import { Lines } from "../source/lines.ts";
import { type ParsedSource, strayFence, tooDeep } from "./parse.ts";
import { isStackOverflow, syntaxError } from "./program-error.ts";
import { skipTrivia, walk } from "./tree.ts";

const FILE_NAME = "program";
/** Node puts the line's number, the line, and carets under the fault at the top of the stack. */
const ARROW = new RegExp(`^${FILE_NAME}:(\\d+)\\n[^\\n]*\\n(?:([ \\t]*)\\^)?`);

export function checkEarlyErrors(text: string, nestingDepthMax: number): void {
  try {
    void new Script(`(async function () { "use strict";\n${text}\n})`, {
      filename: FILE_NAME,
      lineOffset: -1,
    });
  } catch (thrown) {
    if (isStackOverflow(thrown)) throw tooDeep(nestingDepthMax);
    if (!(thrown instanceof SyntaxError)) throw thrown;
    const [, line = "1", indent = ""] = ARROW.exec(thrown.stack ?? "") ?? [];
    const offset = new Lines(text).offsetAt({ line: Number(line), column: indent.length + 1 });
    throw syntaxError(thrown.message, Math.min(skipTrivia(text, offset), text.length));
  }
}

/** Left inside a program, a fence reads as templates that call each other, and would fail only when reached. */
export function checkStrayFences({ root, text }: ParsedSource): void {
  if (!text.includes("```")) return;
  walk(root, (node) => {
    if (node.type !== "TaggedTemplateExpression" || !text.startsWith("```", node.quasi.range[0] - 2)) return;
    throw strayFence(node.quasi.range[0] - 2);
  });
}
