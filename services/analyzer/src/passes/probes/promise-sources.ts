// Finds where a program makes promises that only its syntax shows, so that the sandbox can tell an unhandled rejection.
import type { PromiseSources } from "@reprise/contracts";
import { findToken, type FunctionNode, isFunction, type Node, walk } from "@reprise/language/syntax";
import type { Semantics } from "../semantics/semantics.ts";

/** What a parameter throws rejects the function's promise before its body starts. */
function mayThrow(parameter: Node): boolean {
  if (parameter.type === "RestElement") return mayThrow(parameter.argument);
  if (parameter.type !== "AssignmentPattern") return parameter.type !== "Identifier";
  return mayThrow(parameter.left) || parameter.right.type !== "Literal";
}

/** In a block, unlike at the top of a function, a function may not share its name with another or with a `var`. */
function fitsInBlock(fn: FunctionNode, { bindings }: Semantics): boolean {
  if (fn.body.type !== "BlockStatement") return true;
  const names = fn.body.body.flatMap((one) => (one.type === "FunctionDeclaration" ? [one.id.name] : []));
  const all = [...names, ...new Set(bindings.hoistedNames(fn))];
  return new Set(all).size === all.length;
}

/** Notes how to watch the function from outside, if every use of it can be made to go through a stand-in. */
function watchFromOutside(fn: FunctionNode, found: PromiseSources): boolean {
  const { parent, id, range: span } = fn;
  if (fn.type === "FunctionDeclaration") {
    if (parent.type !== "BlockStatement") return false;
    found.declared.push({ name: id!.name, span: [parent.body[0]!.range[0], parent.body.at(-1)!.range[1]] });
  } else if (!id && parent.type === "CallExpression" && parent.callee !== fn) {
    found.functions.push({ name: "", span });
  } else if (!id && parent.type === "VariableDeclarator" && parent.id.type === "Identifier") {
    found.functions.push({ name: parent.id.name, span });
  } else return false;
  return true;
}

function watchFromInside(fn: FunctionNode, text: string, found: PromiseSources): void {
  const { body } = fn;
  if (body.type !== "BlockStatement") {
    // The body's own range leaves out its parentheses.
    const arrow = findToken(text, "=>", fn.params.at(-1)?.range[1] ?? fn.range[0]);
    found.bodies.push({ span: [arrow + "=>".length, fn.range[1]], isExpression: true });
  } else if (body.body.length > 0) {
    found.bodies.push({ span: [body.range[0] + 1, body.range[1] - 1], isExpression: false });
    walk(body, (node) => {
      if (node.type !== "ReturnStatement") return !isFunction(node);
      if (node.argument) found.returned.push(node.argument.range);
      else found.bareReturns.push(node.range);
      return false;
    });
  }
}

export function findPromiseSources(semantics: Semantics): PromiseSources {
  const { source, bindings } = semantics;
  const found: PromiseSources = {
    made: [],
    bodies: [],
    returned: [],
    bareReturns: [],
    functions: [],
    declared: [],
  };
  walk(source.root.body, (node) => {
    if (node.type === "NewExpression" && bindings.globalName(node.callee) === "Promise") {
      found.made.push(node.range);
    }
    if (!isFunction(node) || !node.async || node.generator) return;
    const fits = fitsInBlock(node, semantics);
    if ((!fits || node.params.some(mayThrow)) && watchFromOutside(node, found)) return;
    if (fits) watchFromInside(node, source.text, found);
  });
  return found;
}
