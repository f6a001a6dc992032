// Turns a program into logical nodes and edges, following the order in which JavaScript evaluates it.
import { childrenOf, isCall, isFunction, isLoop, type Node, type NodeOf } from "@reprise/language/syntax";
import { BINARY_OPERATORS, UNARY_OPERATORS } from "../semantics/built-ins.ts";
import { rootOf } from "../semantics/freshness.ts";
import type { Semantics } from "../semantics/semantics.ts";
import type { DagBuilder } from "./dag-builder.ts";
import { assignTo, lowerCall, lowerDetached, lowerFunction, lowerFunctionValue } from "./lower-calls.ts";
import { lowerIf, lowerLogical, lowerLoop, lowerSwitch, lowerTry } from "./lower-control.ts";
import { flowFrom, Lowering } from "./lowering.ts";
import { type Flow, joinFlows, NO_FLOW } from "./variable-flow.ts";

export function lowerProgram(semantics: Semantics, idPrefix: string): DagBuilder {
  const lowering = new Lowering(semantics, idPrefix, lower);
  lowering.lower(semantics.source.root.body);
  for (const callee of semantics.callees.values()) {
    if (callee.kind === "helper") lowerDetached(lowering, () => lowerFunction(lowering, callee.fn, []));
  }
  return lowering.dag;
}

function lower(lowering: Lowering, node: Node): Flow {
  if (isCall(node)) return lowerCall(lowering, node);
  if (isLoop(node)) return lowerLoop(lowering, node);
  if (isFunction(node)) return lowerFunctionValue(lowering, node);
  switch (node.type) {
    case "Identifier": {
      const binding = lowering.semantics.bindings.of(node);
      if (!binding) return NO_FLOW;
      return joinFlows([lowerFunctionValue(lowering, node), lowering.variables.read(binding)]);
    }
    case "VariableDeclarator":
      if (node.init) assignTo(lowering, node.id, lowering.lower(node.init));
      return NO_FLOW;
    case "AssignmentExpression":
    case "UpdateExpression":
      return lowerAssignment(lowering, node);
    case "BinaryExpression":
      return operation(lowering, node, BINARY_OPERATORS[node.operator]!, [node.left, node.right]);
    case "UnaryExpression":
      return lowerUnary(lowering, node);
    case "LogicalExpression":
      return lowerLogical(lowering, node);
    case "IfStatement":
    case "ConditionalExpression":
      return lowerIf(lowering, node);
    case "SwitchStatement":
      return lowerSwitch(lowering, node);
    case "TryStatement":
      return lowerTry(lowering, node);
    case "ReturnStatement":
      lowering.scope.returned.push(lowerChildren(lowering, node));
      return NO_FLOW;
    case "BlockStatement":
      for (const statement of node.body) lowering.lower(statement);
      return NO_FLOW;
    case "ClassBody":
      return lowerDetached(lowering, () => lowerChildren(lowering, node));
    case "Property":
      return joinFlows([node.computed ? lowering.lower(node.key) : NO_FLOW, lowering.lower(node.value)]);
    default:
      return lowerChildren(lowering, node);
  }
}

function lowerChildren(lowering: Lowering, node: Node): Flow {
  return joinFlows(childrenOf(node).map((child) => lowering.lower(child)));
}

function operation(
  lowering: Lowering,
  node: Node,
  name: string,
  operands: readonly Node[],
  isPure = true,
): Flow {
  const { effects } = lowering.semantics;
  const inputs = joinFlows(operands.map((operand) => lowering.lower(operand)));
  const hasGetter = operands.some(
    (one) => one.type === "MemberExpression" && effects.isAccessor(one.property, one.computed),
  );
  return flowFrom(
    lowering.add(node, { kind: "operation", tool: `code:${name}` }, inputs, isPure && !hasGetter),
  );
}

function lowerUnary(lowering: Lowering, node: NodeOf<"UnaryExpression">): Flow {
  const name = UNARY_OPERATORS[node.operator];
  const isSignedNumber = node.argument.type === "Literal" && (name === "negate" || name === "plus");
  return name && !isSignedNumber
    ? operation(lowering, node, name, [node.argument])
    : lowering.lower(node.argument);
}

function lowerAssignment(
  lowering: Lowering,
  node: NodeOf<"AssignmentExpression" | "UpdateExpression">,
): Flow {
  if (node.type === "AssignmentExpression" && node.operator === "=") {
    const value = lowering.lower(node.right);
    assignTo(lowering, node.left, value);
    return value;
  }
  const [target, name, operands] =
    node.type === "UpdateExpression"
      ? [node.argument, UNARY_OPERATORS[node.operator]!, [node.argument]]
      : [node.left, BINARY_OPERATORS[node.operator.slice(0, -1)]!, [node.left, node.right]];
  const value = operation(lowering, node, name, operands, false);
  const binding = lowering.semantics.bindings.of(rootOf(target));
  if (!binding) return value;
  // The old value is among the operation's inputs, so the operation alone stands for the new one.
  if (target.type === "Identifier") lowering.variables.assign(binding, value, true);
  else lowering.variables.store(lowering.variables.read(binding), value);
  return joinFlows([value, { nodes: [], objects: lowering.variables.read(binding).objects }]);
}
