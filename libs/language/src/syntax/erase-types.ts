// Takes out the TypeScript that has no meaning at run time. All other text stays exactly as it was written.
// `ts-blank-space` leaves the types inside enums and namespaces, and parses once more. `amaro` refuses those two and
// parameter properties unless it reprints the whole program, which would change its functions' text.
import type { Rewriter, Span } from "../source/rewriter.ts";
import { findToken, isFunction, type Node, type NodeOf, skipTrivia, walk } from "./tree.ts";

const MODIFIER = /(?:public|private|protected|readonly|override|abstract)\b/y;
const WORD = /\w+|[^]/y;

const TYPE_ONLY = new Set<string>([
  "TSInterfaceDeclaration",
  "TSTypeAliasDeclaration",
  "TSDeclareFunction",
  "TSIndexSignature",
  "TSAbstractMethodDefinition",
  "TSAbstractPropertyDefinition",
  "TSAbstractAccessorProperty",
]);
const ANNOTATIONS = new Set<string>([
  "TSTypeAnnotation",
  "TSTypeParameterDeclaration",
  "TSTypeParameterInstantiation",
  "TSClassImplements",
]);
const ENDS_WITH_SEMICOLON = new Set<string>([
  "ExpressionStatement",
  "VariableDeclaration",
  "ReturnStatement",
  "ThrowStatement",
  "PropertyDefinition",
]);

/** Whether a statement or a class member leaves nothing behind. */
export function isTypeOnly(node: Node): boolean {
  if (TYPE_ONLY.has(node.type) || ("declare" in node && node.declare)) return true;
  switch (node.type) {
    case "MethodDefinition":
      return node.value.type === "TSEmptyBodyFunctionExpression";
    case "TSModuleDeclaration":
      return node.body?.body.every(isTypeOnly) ?? true;
    case "ImportDeclaration":
      return (
        node.importKind === "type" ||
        (node.specifiers.length > 0 &&
          node.specifiers.every((one) => "importKind" in one && one.importKind === "type"))
      );
    case "ExportNamedDeclaration":
      return node.declaration ? isTypeOnly(node.declaration) : node.exportKind === "type";
    case "ExportDefaultDeclaration":
      return isTypeOnly(node.declaration);
    default:
      return false;
  }
}

export function eraseTypes(root: Node, out: Rewriter): void {
  walk(root, (node) => {
    if (isTypeOnly(node)) {
      out.replace([Math.max(node.range[0], 0), node.range[1]], ";");
      return false;
    }
    if (ANNOTATIONS.has(node.type)) {
      eraseAnnotation(node, out);
      return false;
    }
    if (node.type === "ClassDeclaration" || node.type === "ClassExpression") eraseInClassHead(node, out);
    else if (isFunction(node)) eraseThisParameter(node.params, out);
    else eraseMarks(node, out);
    return isThisParameter(node) ? false : undefined;
  });
}

function eraseAnnotation(node: Node, out: Rewriter): void {
  const text = out.original;
  const owner = node.parent!;
  let [start, end] = node.range;
  // No line may end before `=>`, nor between `async` or `return` and an arrow's parameters.
  if (owner.type === "ArrowFunctionExpression") end = skipTrivia(text, end);
  if (owner.type === "ArrowFunctionExpression" && node === owner.returnType) {
    while (/\s/.test(text[start - 1]!) && /\)\s+$/.test(text.slice(Math.max(start - 80, 0), start))) start--;
  }
  eraseTail([start, end], node, out, owner.type === "ArrowFunctionExpression" ? " " : "");
}

/** A type can end a statement that the next line would otherwise continue. */
function eraseTail(span: Span, node: Node, out: Rewriter, filler = ""): void {
  let owner = node.parent;
  while (owner?.range[1] === span[1] && !ENDS_WITH_SEMICOLON.has(owner.type)) owner = owner.parent;
  const isLoopHead =
    owner?.parent?.type.startsWith("For") && "body" in owner.parent && owner.parent.body !== owner;
  out.replace(span, owner?.range[1] === span[1] && !isLoopHead ? ";" : filler);
}

function eraseMarks(node: Node, out: Rewriter): void {
  const text = out.original;
  const eraseToken = (token: string, from: number): void => {
    const at = findToken(text, token, from);
    out.replace([at, at + 1], "");
  };
  switch (node.type) {
    case "TSAsExpression":
    case "TSSatisfiesExpression": {
      const keyword = node.type === "TSAsExpression" ? "as" : "satisfies";
      eraseTail([findToken(text, keyword, node.expression.range[1]), node.range[1]], node, out);
      // `a + b as T * c` multiplies the sum.
      if (isInfix(node.expression) && isInfix(node.parent)) out.wrap(node.range, "(", ")");
      return;
    }
    case "TSNonNullExpression":
      return out.replace([node.range[1] - 1, node.range[1]], "");
    case "TSTypeAssertion":
      out.replace([node.range[0], findToken(text, ">", node.typeAnnotation.range[1]) + 1], "");
      return out.wrap(node.range, "(", ")");
    case "VariableDeclarator":
      return node.definite ? eraseToken("!", node.range[0]) : undefined;
    case "Identifier":
      return node.optional ? eraseToken("?", node.range[0]) : undefined;
    case "ObjectPattern":
    case "ArrayPattern": {
      if (!node.optional) return;
      const at = text.lastIndexOf("?", node.typeAnnotation?.range[0] ?? node.range[1]);
      return out.replace([at, at + 1], "");
    }
    case "TSParameterProperty":
      return eraseModifiers([node.range[0], node.parameter.range[0]], "", out);
    case "MethodDefinition":
    case "PropertyDefinition":
      // The semicolon keeps `[key]` or `*method` from continuing the member before.
      if (node.decorators.length === 0) eraseModifiers([node.range[0], node.key.range[0]], ";", out);
      if (node.optional) eraseToken("?", node.key.range[1]);
      if ("definite" in node && node.definite) eraseToken("!", node.key.range[1]);
      return;
    default:
      return;
  }
}

function isInfix(node: Node): boolean {
  return node.type === "BinaryExpression" || node.type === "LogicalExpression";
}

function eraseModifiers([start, end]: Span, first: string, out: Rewriter): void {
  const text = out.original;
  for (let at = start; at < end; at = skipTrivia(text, WORD.lastIndex)) {
    MODIFIER.lastIndex = WORD.lastIndex = at;
    if (MODIFIER.test(text)) out.replace([at, MODIFIER.lastIndex], at === start ? first : "");
    WORD.test(text);
  }
}

function eraseInClassHead(node: NodeOf<"ClassDeclaration" | "ClassExpression">, out: Rewriter): void {
  if (node.abstract) eraseModifiers([node.range[0], node.range[0] + 1], "", out);
  if (node.implements.length === 0) return;
  const before = node.superTypeArguments ?? node.superClass ?? node.typeParameters ?? node.id;
  const keyword = findToken(out.original, "implements", before?.range[1] ?? node.range[0]);
  out.replace([keyword, node.body.range[0]], "");
}

function isThisParameter(node: Node): boolean {
  return node.type === "Identifier" && node.name === "this" && isFunction(node.parent);
}

function eraseThisParameter([first]: readonly Node[], out: Rewriter): void {
  if (!first || !isThisParameter(first)) return;
  const next = skipTrivia(out.original, first.range[1]);
  out.replace([first.range[0], out.original[next] === "," ? next + 1 : next], "");
}
