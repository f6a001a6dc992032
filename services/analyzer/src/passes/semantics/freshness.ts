// Tells a value that was just made, which nothing else can hold yet, from one that may have aliases.
import type { Node } from "@reprise/language/syntax";
import { COPYING_METHODS } from "./built-ins.ts";
import type { Callee } from "./callees.ts";

const COPYING_FUNCTIONS =
  /^code:(Array\.(from|of)|JSON\.parse|structuredClone|Object\.(?!assign|freeze|seal))/;

export function isFresh(node: Node, callees: ReadonlyMap<Node, Callee>): boolean {
  switch (node.type) {
    case "ArrayExpression":
    case "ObjectExpression":
      return true;
    case "NewExpression":
      return callees.get(node)?.kind === "built-in";
    case "AwaitExpression":
      return callees.get(node.argument)?.kind === "tool";
    case "CallExpression": {
      const callee = callees.get(node);
      if (callee?.kind !== "built-in" || !callee.tool) return false;
      if (callee.changes)
        return /^code:(sort|reverse|fill|Object\.)/.test(callee.tool) && isFresh(callee.changes, callees);
      return COPYING_METHODS.has(callee.tool.slice("code:".length)) || COPYING_FUNCTIONS.test(callee.tool);
    }
    default:
      return false;
  }
}

/** The expression at the bottom of `a.b[c]`, `(a[b] ??= [])` or `a.get(b)`. */
export function rootOf(node: Node): Node {
  let root = node;
  for (;;) {
    if (root.type === "MemberExpression") root = root.object;
    else if (root.type === "ChainExpression") root = root.expression;
    else if (root.type === "AssignmentExpression") root = root.left;
    else if (root.type === "CallExpression" && root.callee.type === "MemberExpression")
      root = root.callee.object;
    else return root;
  }
}
