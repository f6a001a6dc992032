// Translates an expression into one that is safe to work out early, or gives nothing.
import { EARLY_GLOBALS, EARLY_METHODS } from "@reprise/contracts";
import { type FunctionNode, type Node, type NodeOf, targetsOf } from "@reprise/language/syntax";
import type { Binding } from "../semantics/bindings.ts";
import { isFresh } from "../semantics/freshness.ts";
import type { Semantics } from "../semantics/semantics.ts";
import {
  array,
  constant,
  type EarlyExpression,
  fixed,
  helper,
  lambda,
  operator,
} from "./early-expression.ts";

const FUNCTION_DEPTH_MAX = 3;
/** These run no code whatever their operands are. The others are given only primitives. */
const INERT_OPERATORS = new Set(["===", "!==", "!", "typeof"]);
const UNSAFE_OPERATORS = new Set(["in", "instanceof", "delete", "void"]);

export interface TranslationScope {
  readonly semantics: Semantics;
  readonly depth: number;
  /** With `key`, only that property of the variable is wanted. */
  valueOf(binding: Binding, key?: string): EarlyExpression | undefined;
  newSlot(): number;
  /** The result of an `await` that has already happened. */
  awaited?(node: NodeOf<"AwaitExpression">): EarlyExpression | undefined;
}

export function translate(node: Node, scope: TranslationScope): EarlyExpression | undefined {
  const inner = (child: Node): EarlyExpression | undefined => translate(child, scope);
  switch (node.type) {
    case "Literal":
      return "regex" in node || "bigint" in node || node.value === Infinity
        ? undefined
        : constant(node.value);
    case "Identifier":
      return variable(node, scope);
    case "TemplateLiteral":
      return template(node, scope);
    case "ChainExpression":
      return inner(node.expression);
    case "MemberExpression":
      return member(node, scope);
    case "UnaryExpression":
      return operation(node.operator, [inner(node.argument)]);
    case "BinaryExpression":
      return operation(node.operator, [inner(node.left), inner(node.right)]);
    case "LogicalExpression":
      return operator(node.operator, inner(node.left), inner(node.right));
    case "ConditionalExpression":
      return operator("?:", inner(node.test), inner(node.consequent), inner(node.alternate));
    case "ArrayExpression":
      return list(node.elements, inner);
    case "ObjectExpression":
      return helper("object", ...node.properties.map((property) => entries(property, scope)));
    case "CallExpression":
    case "NewExpression":
      return call(node, scope);
    case "AwaitExpression":
      return scope.awaited?.(node);
    default:
      return undefined;
  }
}

function variable(node: Node, scope: TranslationScope, key?: string): EarlyExpression | undefined {
  const binding = scope.semantics.bindings.of(node);
  if (!binding) return undefined;
  if (binding.declaration || binding.name === "args" || binding.name === "deps")
    return scope.valueOf(binding, key);
  // Any other global could be a getter.
  return binding.name === "undefined" ? constant(undefined) : undefined;
}

export function operation(
  symbol: string,
  operands: readonly (EarlyExpression | undefined)[],
): EarlyExpression | undefined {
  if (UNSAFE_OPERATORS.has(symbol)) return undefined;
  return operator(
    symbol,
    ...(INERT_OPERATORS.has(symbol) ? operands : operands.map((one) => helper("primitive", one))),
  );
}

function template(
  { quasis, expressions }: NodeOf<"TemplateLiteral">,
  scope: TranslationScope,
): EarlyExpression | undefined {
  const parts = quasis.flatMap(({ value }, index) => {
    const expression = expressions[index];
    return [
      constant(value.cooked),
      ...(expression ? [helper("primitive", translate(expression, scope))] : []),
    ];
  });
  return parts.length === 1 ? parts[0] : operator("+", ...parts);
}

function keyOf(key: Node, computed: boolean, scope: TranslationScope): EarlyExpression | undefined {
  if (key.type === "PrivateIdentifier") return undefined;
  return computed ? translate(key, scope) : constant(scope.semantics.bindings.keyOf(key, false));
}

function member(node: NodeOf<"MemberExpression">, scope: TranslationScope): EarlyExpression | undefined {
  const name = scope.semantics.bindings.keyOf(node.property, node.computed);
  const object =
    node.object.type === "Identifier" ? variable(node.object, scope, name) : translate(node.object, scope);
  let link: Node = node;
  while (link.type === "MemberExpression" && !link.optional) link = link.object;
  const isOptional = link.type === "MemberExpression";
  return helper(
    "get",
    object,
    keyOf(node.property, node.computed, scope),
    ...(isOptional ? [constant(true)] : []),
  );
}

function list(
  items: readonly (Node | null)[],
  inner: (node: Node) => EarlyExpression | undefined,
): EarlyExpression | undefined {
  const values = items.map((item) =>
    item ? inner(item.type === "SpreadElement" ? item.argument : item) : undefined,
  );
  const isSpread = items.map((item) => item?.type === "SpreadElement");
  if (!isSpread.includes(true)) return array(values);
  return helper("concat", ...values.map((value, index) => (isSpread[index] ? value : array([value]))));
}

function entries(
  property: NodeOf<"ObjectExpression">["properties"][number],
  scope: TranslationScope,
): EarlyExpression | undefined {
  if (property.type === "SpreadElement") return helper("entries", translate(property.argument, scope));
  if (scope.semantics.bindings.keyOf(property.key, property.computed) === "__proto__") return undefined;
  return array([array([keyOf(property.key, property.computed, scope), translate(property.value, scope)])]);
}

function call(
  node: NodeOf<"CallExpression" | "NewExpression">,
  scope: TranslationScope,
): EarlyExpression | undefined {
  const { bindings, callees } = scope.semantics;
  const callee = callees.get(node)!;
  if (callee.kind === "helper") {
    return resultOf(
      callee.fn,
      node.arguments.map((value) => translate(value, scope)),
      scope,
    );
  }
  if (callee.kind !== "built-in") return undefined;
  const operands = (callbackAt: number): (EarlyExpression | undefined)[] => {
    const given = node.arguments[callbackAt];
    const translated = given && callback(given, scope);
    const others = node.arguments.filter((value) => !translated || value !== given);
    return [list(others, (value) => translate(value, scope)), ...(translated ? [translated] : [])];
  };
  const { base, keys } = bindings.accessPathOf(node.callee);
  const global = [bindings.globalName(base), ...keys].join(".");
  if (isOneOf(EARLY_GLOBALS, global)) {
    const isWellCalled = global === "Array" || (node.type === "NewExpression") === (global === "Set");
    return isWellCalled ? helper("global", constant(global), ...operands(1)) : undefined;
  }
  if (node.callee.type !== "MemberExpression" || (callee.changes && !isFresh(callee.changes, callees)))
    return undefined;
  const name = bindings.keyOf(node.callee.property, node.callee.computed);
  if (!isOneOf(EARLY_METHODS, name)) return undefined;
  return helper("method", translate(node.callee.object, scope), constant(name), ...operands(0));
}

function isOneOf(known: readonly string[], name: string | undefined): boolean {
  return name !== undefined && known.includes(name);
}

/** The program's own function is never called early. A translation of it is. */
function callback(node: Node, scope: TranslationScope): EarlyExpression | undefined {
  const { bindings } = scope.semantics;
  const fn = bindings.functionOf(node);
  const global = bindings.globalName(node);
  if (fn ? fn.params.length > 2 : !["Boolean", "Number", "String"].includes(global ?? "")) return undefined;
  const slots = [scope.newSlot(), scope.newSlot()];
  const values = slots.map((slot) => fixed({ kind: "slot", slot }));
  const body = fn ? resultOf(fn, values, scope) : helper("global", constant(global), array([values[0]]));
  return lambda(slots, body);
}

/** For a function that only declares constants and returns an expression. */
function resultOf(
  fn: FunctionNode,
  values: readonly (EarlyExpression | undefined)[],
  outer: TranslationScope,
): EarlyExpression | undefined {
  if (fn.async || fn.generator || outer.depth >= FUNCTION_DEPTH_MAX || values.includes(undefined))
    return undefined;
  const locals = new Map<Binding | undefined, EarlyExpression | undefined>();
  const scope: TranslationScope = {
    semantics: outer.semantics,
    depth: outer.depth + 1,
    newSlot: () => outer.newSlot(),
    valueOf: (binding, key) => (locals.has(binding) ? locals.get(binding) : outer.valueOf(binding, key)),
  };
  const bind = (pattern: Node, value: EarlyExpression | undefined): void =>
    destructure(pattern, value, scope, (target, part) =>
      locals.set(scope.semantics.bindings.of(target), part),
    );
  for (const [index, param] of fn.params.entries()) bind(param, values[index] ?? constant(undefined));
  if (fn.body.type !== "BlockStatement") return translate(fn.body, scope);
  for (const statement of fn.body.body) {
    if (statement.type === "ReturnStatement")
      return statement.argument ? translate(statement.argument, scope) : undefined;
    if (statement.type !== "VariableDeclaration" || statement.kind !== "const") return undefined;
    for (const { id, init } of statement.declarations) {
      const value = init ? translate(init, scope) : undefined;
      if (!value) return undefined;
      bind(id, value);
    }
  }
  return undefined;
}

/** Gives `assign` each target of a pattern with its part of the value. */
export function destructure(
  pattern: Node,
  value: EarlyExpression | undefined,
  scope: TranslationScope,
  assign: (target: Node, part: EarlyExpression | undefined) => void,
): void {
  const descend = (inner: Node, part: EarlyExpression | undefined): void =>
    destructure(inner, part, scope, assign);
  if (pattern.type === "ObjectPattern") {
    for (const one of pattern.properties) {
      if (one.type === "Property")
        descend(one.value, helper("get", value, keyOf(one.key, one.computed, scope)));
      else descend(one, undefined);
    }
  } else if (pattern.type === "ArrayPattern") {
    for (const [index, element] of pattern.elements.entries()) {
      if (element) descend(element, helper("get", helper("list", value), constant(index)));
    }
  } else if (pattern.type === "AssignmentPattern") {
    descend(
      pattern.left,
      operator("?:", operator("===", value, constant(undefined)), translate(pattern.right, scope), value),
    );
  } else if (pattern.type === "RestElement")
    for (const target of targetsOf(pattern)) assign(target, undefined);
  else assign(pattern, value);
}
