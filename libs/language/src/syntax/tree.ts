// Small questions about syntax trees.
import type { TSESTree } from "@typescript-eslint/typescript-estree";
import { visitorKeys } from "@typescript-eslint/visitor-keys";

export type Node = TSESTree.Node;
export type NodeOf<Type extends `${Node["type"]}`> = Extract<Node, { type: Type }>;
export type FunctionNode = NodeOf<"FunctionDeclaration" | "FunctionExpression" | "ArrowFunctionExpression">;
export type CallNode = NodeOf<"CallExpression" | "NewExpression" | "TaggedTemplateExpression">;
export type LoopNode = NodeOf<
  "ForStatement" | "ForOfStatement" | "ForInStatement" | "WhileStatement" | "DoWhileStatement"
>;

export const LOOP_NAMES: Readonly<Record<LoopNode["type"], string>> = {
  ForStatement: "for",
  ForOfStatement: "forOf",
  ForInStatement: "forIn",
  WhileStatement: "while",
  DoWhileStatement: "doWhile",
};

export function isFunction(node: Node): node is FunctionNode {
  const { type } = node;
  return (
    type === "FunctionDeclaration" || type === "FunctionExpression" || type === "ArrowFunctionExpression"
  );
}

export function isCall(node: Node): node is CallNode {
  const { type } = node;
  return type === "CallExpression" || type === "NewExpression" || type === "TaggedTemplateExpression";
}

export function isLoop(node: Node): node is LoopNode {
  return node.type in LOOP_NAMES;
}

/** What a loop evaluates once, before its first iteration. */
export function headOf(loop: LoopNode): Node | undefined {
  return "right" in loop ? loop.right : ("init" in loop && loop.init) || undefined;
}

export function calleeNode(call: CallNode): Node {
  return call.type === "TaggedTemplateExpression" ? call.tag : call.callee;
}

export function argumentNodes(call: CallNode): readonly Node[] {
  return call.type === "TaggedTemplateExpression" ? call.quasi.expressions : call.arguments;
}

const CHILDREN = Symbol("children");

/** In source order. Every pass asks, so the answer is kept on the node. */
export function childrenOf(node: Node & { [CHILDREN]?: readonly Node[] }): readonly Node[] {
  return (node[CHILDREN] ??= findChildren(node));
}

function findChildren(node: Node): Node[] {
  const children: Node[] = [];
  for (const key of visitorKeys[node.type] ?? []) {
    const value = node[key as keyof Node] as unknown as Node | (Node | null)[] | null | undefined;
    if (Array.isArray(value)) {
      for (const child of value) if (child) children.push(child);
    } else if (value) children.push(value);
  }
  return children.length > 1 ? children.sort((a, b) => a.range[0] - b.range[0]) : children;
}

/** Parents first, without recursion. A visitor that gives `false` skips the node's children. */
export function walk(root: Node, visit: (node: Node) => boolean | void): void {
  const stack = [root];
  for (let node = stack.pop(); node; node = stack.pop()) {
    if (visit(node) === false) continue;
    const children = childrenOf(node);
    for (let index = children.length - 1; index >= 0; index--) stack.push(children[index]!);
  }
}

export function contains(outer: Node, inner: Node): boolean {
  return outer.range[0] <= inner.range[0] && inner.range[1] <= outer.range[1];
}

export function enclosingFunction(node: Node): FunctionNode | undefined {
  let ancestor = node.parent;
  while (ancestor && !isFunction(ancestor)) ancestor = ancestor.parent;
  return ancestor;
}

/** The name of a property, when the source spells it out. */
export function staticKey(key: Node, computed: boolean): string | undefined {
  if (!computed && key.type === "Identifier") return key.name;
  if (!computed && key.type === "PrivateIdentifier") return `#${key.name}`;
  if (key.type === "Literal") return String(key.value);
  if (key.type === "TemplateLiteral" && key.expressions.length === 0) {
    return key.quasis[0]?.value.cooked ?? undefined;
  }
  return undefined;
}

/** What a pattern assigns to: identifiers and, outside declarations, properties. */
export function targetsOf(pattern: Node): Node[] {
  switch (pattern.type) {
    case "ArrayPattern":
      return pattern.elements.flatMap((element) => (element ? targetsOf(element) : []));
    case "ObjectPattern":
      return pattern.properties.flatMap(targetsOf);
    case "Property":
      return targetsOf(pattern.value);
    case "AssignmentPattern":
      return targetsOf(pattern.left);
    case "RestElement":
      return targetsOf(pattern.argument);
    case "VariableDeclaration":
      return pattern.declarations.flatMap(({ id }) => targetsOf(id));
    default:
      return [pattern];
  }
}

const TRIVIA = /\s+|\/\/.*|\/\*[^]*?\*\//y;

/** The offset of the first token at or after `from`. */
export function skipTrivia(text: string, from: number): number {
  let offset = from;
  for (TRIVIA.lastIndex = offset; TRIVIA.test(text);) offset = TRIVIA.lastIndex;
  return offset;
}

/** The offset of a token in a stretch of source that holds no string, template or regular expression. */
export function findToken(text: string, token: string, from: number): number {
  let offset = skipTrivia(text, from);
  while (offset < text.length && !text.startsWith(token, offset)) offset = skipTrivia(text, offset + 1);
  return offset;
}
