import type { Json } from "@reprise/contracts";
import type { CallSite } from "./calls.ts";
import { holdsSecret, isSecretKey, secretsIn } from "./secrets.ts";
import { initialValue, keyOf, type Node, type Syntax, textOf } from "./syntax.ts";

/** A longer literal is part of the program, such as a template, rather than something that a caller would vary. */
export const DEFAULT_CHARS_MAX = 4000;

export interface Literal {
  readonly node: Node;
  readonly key: string;
  readonly value: Json;
  readonly secrets: readonly string[];
}

function scalarOf(node: Node): string | number | boolean | undefined {
  if (node.type === "UnaryExpression" && node.operator === "-") {
    const inner = scalarOf(node.argument);
    // JSON cannot carry a negative zero.
    return typeof inner === "number" && inner !== 0 ? -inner : undefined;
  }
  const value = node.type === "Literal" ? node.value : undefined;
  return typeof value === "boolean" || Number.isFinite(value) ? (value as number | boolean) : textOf(node);
}

function valueOf(node: Node): Json | undefined {
  if (node.type !== "ArrayExpression") return scalarOf(node);
  const items = node.elements.map((element) => (element ? scalarOf(element) : undefined));
  return items.length > 0 && items.every((item) => item !== undefined) ? items : undefined;
}

/** The key or variable under which a text is given, or nothing where `args.x` could not stand in its place. */
function nameAround(node: Node): string | undefined {
  const { parent } = node;
  switch (parent?.type) {
    case "Property":
      return parent.value === node ? (keyOf(parent) ?? "") : undefined;
    case "VariableDeclarator":
      return parent.id.type === "Identifier" ? parent.id.name : "";
    case "AssignmentPattern":
      return parent.left.type === "Identifier" ? parent.left.name : "";
    case "AssignmentExpression":
      return parent.left.type === "MemberExpression" ? (keyOf(parent.left) ?? "") : "";
    case "LogicalExpression":
    case "ConditionalExpression":
      return nameAround(parent) ?? "";
    case "ArrayExpression":
    case "BinaryExpression":
    case "CallExpression":
    case "NewExpression":
    case "ReturnStatement":
      return "";
    default:
      return undefined;
  }
}

/** In source order: the literals that reach a tool's arguments, directly or through a constant, and every secret. */
export function findLiterals(syntax: Syntax, sites: readonly CallSite[]): Literal[] {
  const found = new Map<Node, Literal>();
  const visited = new Set<Node>();

  const visit = (written: Node, key: string | undefined, isUnderSecretKey: boolean): void => {
    const initial = initialValue(syntax, written);
    const node = initial ?? written;
    // An array in a variable may be changed later, and a parameter's would be shared between calls.
    if (visited.has(node) || initial?.type === "ArrayExpression") return;
    visited.add(node);
    const isSecret =
      isUnderSecretKey || isSecretKey(key ?? "") || (!!initial && isSecretKey(nameAround(node) ?? ""));
    const value = valueOf(node);
    if (value !== undefined && key !== undefined) {
      const secrets = secretsIn(key, value, isSecret);
      const isWorthLifting = secrets.length > 0 || JSON.stringify(value).length <= DEFAULT_CHARS_MAX;
      if (isWorthLifting) found.set(node, { node, key, value, secrets });
    } else if (node.type === "ObjectExpression") {
      for (const property of node.properties) {
        if (property.type === "Property") visit(property.value, keyOf(property), isSecret);
      }
    } else if (node.type === "ArrayExpression") {
      for (const element of node.elements)
        if (element?.type === "ObjectExpression") visit(element, key, isSecret);
    }
  };
  for (const { call } of sites) if (call.arguments[0]) visit(call.arguments[0], undefined, false);

  for (const node of syntax.nodes) {
    const [value, name] = [textOf(node), nameAround(node)];
    if (!value || name === undefined || found.has(node) || found.has(node.parent ?? node)) continue;
    if (!isSecretKey(name) && !holdsSecret(value)) continue;
    found.set(node, { node, key: isSecretKey(name) ? name : "secret", value, secrets: [value] });
  }
  return [...found.values()].sort((a, b) => a.node.range[0] - b.node.range[0]);
}
