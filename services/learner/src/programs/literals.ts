import {
  type ExactInteger,
  isExactInteger,
  type Json,
  type JsonObject,
  parseJson,
  sameJson,
} from "@reprise/util/json";
import type { CallSite } from "./calls.ts";
import { holdsSecret, isNamedSecret, isSecretKey, secretsIn } from "./secrets.ts";
import { initialValue, keyOf, type Node, type Syntax, textOf } from "./syntax.ts";

/** A longer literal is part of the program, such as a template, rather than something that a caller would vary. */
export const DEFAULT_CHARS_MAX = 4000;

const EQUALITIES = new Set(["===", "!==", "==", "!="]);

export interface Literal {
  readonly node: Node;
  readonly key: string;
  readonly value: Json;
  readonly secrets: readonly string[];
}

/** A smaller BigInt stays in the code: as a parameter it would come back as a number. */
function exactInteger(digits: string): ExactInteger | undefined {
  const value = parseJson(digits);
  return isExactInteger(value) ? value : undefined;
}

function scalarOf(node: Node): string | number | boolean | ExactInteger | undefined {
  if (node.type === "UnaryExpression" && node.operator === "-") {
    const inner = scalarOf(node.argument);
    if (isExactInteger(inner)) return exactInteger(String(-BigInt(inner.rawJSON)));
    // JSON cannot carry a negative zero.
    return typeof inner === "number" && inner !== 0 ? -inner : undefined;
  }
  const value = node.type === "Literal" ? node.value : undefined;
  if (typeof value === "bigint") return exactInteger(String(value));
  return typeof value === "boolean" || Number.isFinite(value) ? (value as number | boolean) : textOf(node);
}

export function valueOf(node: Node): Json | undefined {
  if (node.type !== "ArrayExpression") return scalarOf(node);
  const items = node.elements.map((element) => (element ? scalarOf(element) : undefined));
  return items.length > 0 && items.every((item) => item !== undefined) ? items : undefined;
}

/** The key or variable under which a text is given, or nothing where `args.x` could not stand in its place. */
export function nameAround(node: Node): string | undefined {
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

function textsIn(syntax: Syntax, object: Extract<Node, { type: "ObjectExpression" }>): JsonObject {
  const entries = object.properties.flatMap((property) => {
    if (property.type !== "Property") return [];
    return [[keyOf(property) ?? "", textOf(initialValue(syntax, property.value) ?? property.value) ?? ""]];
  });
  return Object.fromEntries(entries) as JsonObject;
}

/** Comparing the program's own input with a literal chooses a branch, which must follow the parameter's new value. */
function isInput(syntax: Syntax, node: Node): boolean {
  if (node.type === "MemberExpression") return isInput(syntax, node.object);
  if (node.type === "Identifier" && node.name === "args") return true;
  const initial = initialValue(syntax, node);
  return initial !== undefined && (initial.type === "ObjectExpression" || scalarOf(initial) !== undefined);
}

/** The key that a literal is given under or compared with: `id` in `{ id: 3 }` and in `row.id === 3`. */
export function keyBeside(syntax: Syntax, node: Node): string | undefined {
  const { parent } = node;
  if (parent?.type === "Property") return parent.value === node ? keyOf(parent) : undefined;
  if (parent?.type !== "BinaryExpression" || !EQUALITIES.has(parent.operator)) return undefined;
  const side = parent.left === node ? parent.right : parent.left;
  const other = side.type === "ChainExpression" ? side.expression : side;
  if (isInput(syntax, other)) return undefined;
  if (other.type === "Identifier") return other.name;
  return other.type === "MemberExpression" ? keyOf(other) : undefined;
}

/** Where later code repeats an argument. Left behind, these would keep the old value when the parameter has another. */
function echoesOf(literals: readonly Literal[], syntax: Syntax): Literal[] {
  const byKey = Map.groupBy(literals, ({ key }) => key);
  return syntax.nodes.flatMap((node) => {
    const [key, value] = [keyBeside(syntax, node), scalarOf(node)];
    // Two booleans agree by chance too often.
    if (key === undefined || typeof value === "boolean") return [];
    const original = byKey.get(key)?.find((literal) => sameJson(literal.value, value));
    return original && original.node.range[0] < node.range[0] ? [{ ...original, node }] : [];
  });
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
      const siblings = textsIn(syntax, node);
      for (const property of node.properties) {
        if (property.type !== "Property") continue;
        const inner = keyOf(property);
        visit(property.value, inner, isSecret || isNamedSecret(inner ?? "", siblings));
      }
    } else if (node.type === "ArrayExpression") {
      for (const element of node.elements)
        if (element?.type === "ObjectExpression") visit(element, key, isSecret);
    }
  };
  // A second argument holds the call's options, which decide what the code gets back and so stay in it.
  for (const { call } of sites) if (call.arguments[0]) visit(call.arguments[0], undefined, false);
  for (const echo of echoesOf([...found.values()], syntax))
    if (!found.has(echo.node)) found.set(echo.node, echo);

  for (const node of syntax.nodes) {
    const [value, name] = [textOf(node), nameAround(node)];
    if (!value || name === undefined || found.has(node) || found.has(node.parent ?? node)) continue;
    if (!isSecretKey(name) && !holdsSecret(value)) continue;
    found.set(node, { node, key: isSecretKey(name) ? name : "secret", value, secrets: [value] });
  }
  return [...found.values()].sort((a, b) => a.node.range[0] - b.node.range[0]);
}
