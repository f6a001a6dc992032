// V8 words some errors by printing the expression at fault: "xs.map(...).foo is not a function", "a.b is not
// iterable", "Cannot destructure property 'a' of 'y'". Code added to such a quoted expression would show.
import type { Node } from "@reprise/language/syntax";

const isPattern = (node: Node): boolean => node.type === "ObjectPattern" || node.type === "ArrayPattern";

/** Whether V8 can print `child`, given whether it can print its parent. */
export function isQuoted(child: Node, parent: Node, isParentQuoted: boolean): boolean {
  switch (parent.type) {
    case "CallExpression":
    case "NewExpression":
      return child === parent.callee;
    case "TaggedTemplateExpression":
      return child === parent.tag;
    case "SpreadElement":
      return parent.parent.type !== "ObjectExpression" || isIterated(parent.parent);
    case "ForOfStatement":
      return child === parent.right;
    case "YieldExpression":
      return parent.delegate;
    case "VariableDeclarator":
      return isPattern(parent.id);
    case "AssignmentExpression":
    case "AssignmentPattern":
      return isParentQuoted || isPattern(parent.left);
    case "Property":
      return parent.parent.type === "ObjectPattern" ? child === parent.key : isIterated(parent.parent);
    case "ConditionalExpression":
      return isIterated(parent);
    // These print their parts.
    case "MemberExpression":
    case "ChainExpression":
    case "BinaryExpression":
    case "LogicalExpression":
    case "UnaryExpression":
    case "UpdateExpression":
    case "SequenceExpression":
    case "ArrayExpression":
    case "TemplateLiteral":
      return isParentQuoted;
    default:
      return false;
  }
}

/** A failed iteration blames the last call in its operand, even in the parts that V8 does not print. */
function isIterated(node: Node): boolean {
  const parent = node.parent!;
  if (parent.type === "ForOfStatement") return parent.right === node;
  if (parent.type === "YieldExpression") return parent.delegate;
  if (parent.type === "SpreadElement" && parent.parent.type !== "ObjectExpression") {
    return "arguments" in parent.parent && parent.parent.arguments.at(-1) !== parent;
  }
  if (parent.type === "SpreadElement") return isIterated(parent.parent);
  if (parent.type === "VariableDeclarator") return parent.id.type === "ArrayPattern";
  if (parent.type === "AssignmentExpression" || parent.type === "AssignmentPattern") {
    return parent.left.type === "ArrayPattern";
  }
  return (
    /^(Conditional|Logical|Sequence|Object)Expression$|^Property$/.test(parent.type) && isIterated(parent)
  );
}

/** Whether `f(node)` can stand where `node` does: it is a value, not a reference, a pattern or a link of a chain. */
export function canWrap(node: Node): boolean {
  const parent = node.parent!;
  if (!node.type.endsWith("Expression") && node.type !== "TemplateLiteral") return false;
  if (node.type === "MemberExpression" || node.type === "ChainExpression") {
    return !isReference(node, parent) && !isChainLink(node);
  }
  // An anonymous function or class takes its name from where it stands.
  if (/Function|Class/.test(node.type)) return false;
  return !isChainLink(node) && parent.type !== "TaggedTemplateExpression";
}

function isReference(node: Node, parent: Node): boolean {
  switch (parent.type) {
    case "AssignmentExpression":
    case "AssignmentPattern":
    case "ForOfStatement":
    case "ForInStatement":
      return parent.left === node;
    case "UnaryExpression":
      return parent.operator === "delete";
    case "Property":
      return parent.parent.type === "ObjectPattern";
    default:
      return (
        parent.type === "UpdateExpression" || parent.type === "ArrayPattern" || parent.type === "RestElement"
      );
  }
}

/** Wrapping part of `a?.b.c` would end its short circuit. */
export function isChainLink(node: Node): boolean {
  let link = node;
  while (continuesChain(link, link.parent!)) link = link.parent!;
  return link.parent!.type === "ChainExpression";
}

function continuesChain(link: Node, parent: Node): boolean {
  if (parent.type === "MemberExpression") return parent.object === link;
  return parent.type === "CallExpression" && parent.callee === link;
}

/** Whether code around the parent cannot stand for this child, as it cannot tell whether a branch ran. */
export function isHiddenFromOutside(child: Node, parent: Node): boolean {
  switch (parent.type) {
    case "ConditionalExpression":
      return child !== parent.test;
    // The error of a `yield*` shows how much code stands around it.
    case "YieldExpression":
      return true;
    case "LogicalExpression":
    case "AssignmentPattern":
      return child === parent.right;
    case "AssignmentExpression":
      return child === parent.right && /^(&&|\|\||\?\?)=$/.test(parent.operator);
    default:
      return false;
  }
}
