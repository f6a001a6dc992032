// Adds the nodes of calls, and of the functions that they run.
import {
  argumentNodes,
  calleeNode,
  type CallNode,
  type FunctionNode,
  isFunction,
  type Node,
  targetsOf,
} from "@reprise/language/syntax";
import { type Callee, isRequest } from "../semantics/callees.ts";
import { isPure } from "../semantics/effects.ts";
import { isFresh, rootOf } from "../semantics/freshness.ts";
import { type DraftNode, SOURCES_MAX } from "./dag-builder.ts";
import { flowFrom, type Lowering } from "./lowering.ts";
import { type Flow, joinFlows, NO_FLOW } from "./variable-flow.ts";

/** Deeper helpers are lowered afterwards, on their own, so that a long chain cannot overflow the stack. */
const FUNCTION_DEPTH_MAX = 24;

export function lowerCall(lowering: Lowering, call: CallNode): Flow {
  const { bindings, callees, effects } = lowering.semantics;
  const callee = callees.get(call)!;
  const target = callee.kind === "helper" ? NO_FLOW : lowering.lower(calleeNode(call));
  const callbacks: FunctionNode[] = [];
  const values = argumentNodes(call).map((value) => {
    const fn = bindings.functionOf(value);
    if (fn) callbacks.push(fn);
    return fn ? NO_FLOW : lowering.lower(value);
  });
  const inputs = joinFlows([target, ...values]);
  const own = effects.ofCall(call);

  if (isRequest(callee)) {
    const known = callee.kind === "tool" ? callee.known : undefined;
    const preview = known && { effect: known.effect, verdict: known.verdict, conditional: known.conditional };
    const node = lowering.add(call, { kind: callee.kind, tool: callee.tool, ...preview }, inputs, false);
    if (own.orderedRequests) lowering.dag.fence(node, "order");
    return flowFrom(node);
  }
  if (callee.kind === "built-in" && callee.tool) {
    const node = lowering.add(call, { kind: "operation", tool: callee.tool }, inputs, isPure(own));
    if (own.orderedRequests) lowering.dag.fence(node, "order");
    const requests = lowerCallbacks(lowering, node, callbacks, inputs);
    for (const change of own.changes) noteChange(lowering, change.target, node);
    for (const binding of own.assigns) lowering.variables.assign(binding, flowFrom(node), false);
    return { nodes: [...requests, node], objects: mayShare(callee, call, lowering) ? target.objects : [] };
  }
  if (callee.kind === "built-in" && callee.changes) lowering.variables.store(target, joinFlows(values));
  if (callee.kind === "helper" && callbacks.length === 0 && runsOnce(lowering, callee.fn, call)) {
    return lowerFunction(lowering, callee.fn, values);
  }
  return lowering.region(call, isPure(own), () => {
    const returned = callee.kind === "helper" ? [lowerFunction(lowering, callee.fn, values)] : [];
    return joinFlows([inputs, ...returned, ...callbacks.map((fn) => lowerFunction(lowering, fn, [inputs]))]);
  });
}

/** Such a function, an entry point for one, is planned as if its body stood in place of the call. */
function runsOnce({ semantics }: Lowering, fn: FunctionNode, call: CallNode): boolean {
  return !fn.generator && semantics.bindings.soleCallOf(fn) === call;
}

function mayShare(callee: Callee, call: CallNode, { semantics }: Lowering): boolean {
  if (isFresh(call, semantics.callees) || callee.kind !== "built-in") return false;
  return /^code:(at|find|findLast|sort|reverse|fill)$/.test(callee.tool ?? "");
}

function noteChange(lowering: Lowering, target: Node, node: DraftNode): void {
  const binding = lowering.semantics.bindings.of(rootOf(target));
  if (!binding) return;
  const readers = lowering.variables.changeBy(lowering.variables.read(binding), node);
  for (const reader of readers) lowering.dag.link(reader, node, "order");
}

/** Gives the requests that the callbacks make, since the operation's value comes from them too. */
function lowerCallbacks(
  lowering: Lowering,
  parent: DraftNode,
  callbacks: readonly FunctionNode[],
  inputs: Flow,
): DraftNode[] {
  const { dag } = lowering;
  const outerFences = dag.fences;
  dag.fences = [];
  const item = { ...flowFrom(parent), objects: inputs.objects };
  lowering.within({ parent, unit: parent.unit, isConditional: true }, () => {
    for (const fn of callbacks) {
      const returned = lowerFunction(
        lowering,
        fn,
        fn.params.map(() => item),
      );
      for (const source of returned.nodes) dag.link(source, parent, "data");
    }
  });
  const nested = dag.nodes.slice(parent.index + 1);
  for (const node of nested) {
    const sources = dag.graph.mapInNeighbors(node.id, (_id, source) => source.node);
    // What a callback reads from outside, its operation needs.
    for (const source of sources) dag.link(source, parent, "data");
    if (sources.every((source) => source.index < parent.index)) dag.link(parent, node, "condition");
  }
  dag.fences = outerFences;
  return nested.filter(({ kind }) => kind === "tool" || kind === "capability").slice(-SOURCES_MAX);
}

/** Adds a function's nodes unless they are there already, and gives the sources of what it returns. */
export function lowerFunction(lowering: Lowering, fn: FunctionNode, values: readonly Flow[]): Flow {
  const known = lowering.functions.get(fn);
  if (known) return known;
  const functionDepth = lowering.scope.functionDepth + 1;
  if (functionDepth > FUNCTION_DEPTH_MAX) return NO_FLOW;
  lowering.functions.set(fn, NO_FLOW);
  const returned: Flow[] = [];
  lowering.within({ returned, functionDepth }, () => {
    for (const [index, param] of fn.params.entries()) assignTo(lowering, param, values[index] ?? NO_FLOW);
    const value = lowering.lower(fn.body);
    if (fn.body.type !== "BlockStatement") returned.push(value);
  });
  const flow = { nodes: [...new Set(joinFlows(returned).nodes)].slice(-SOURCES_MAX), objects: [] };
  lowering.functions.set(fn, flow);
  return flow;
}

export function assignTo(lowering: Lowering, pattern: Node, value: Flow): void {
  const { semantics, variables, scope } = lowering;
  const flow = joinFlows([value, ...expressionsIn(pattern).map((node) => lowering.lower(node))]);
  for (const target of targetsOf(pattern)) {
    const binding = semantics.bindings.of(target);
    if (binding) variables.assign(binding, flow, !scope.isConditional || binding.declaration === target);
    else if (target.type === "MemberExpression") variables.store(lowering.lower(target), flow);
  }
}

/** A pattern's default values and computed keys. */
function expressionsIn(pattern: Node | null): Node[] {
  switch (pattern?.type) {
    case "AssignmentPattern":
      return [pattern.right, ...expressionsIn(pattern.left)];
    case "Property":
      return [...(pattern.computed ? [pattern.key] : []), ...expressionsIn(pattern.value)];
    case "ObjectPattern":
      return pattern.properties.flatMap(expressionsIn);
    case "ArrayPattern":
      return pattern.elements.flatMap(expressionsIn);
    case "RestElement":
      return expressionsIn(pattern.argument);
    default:
      return [];
  }
}

/** A function that no call in sight runs, such as a method. A named one waits until it is used. */
export function lowerFunctionValue(lowering: Lowering, node: Node): Flow {
  const fn = lowering.semantics.bindings.functionOf(node);
  if (
    !fn ||
    (isFunction(node) && (node.type === "FunctionDeclaration" || node.parent.type === "VariableDeclarator"))
  ) {
    return NO_FLOW;
  }
  return lowerDetached(lowering, () => lowerFunction(lowering, fn, []));
}

/** For code that runs at some later time: nothing that follows it in the source waits for it. */
export function lowerDetached(lowering: Lowering, lower: () => Flow): Flow {
  const { fences } = lowering.dag;
  const flow = lowering.region(undefined, false, () => lowering.within({ isConditional: true }, lower));
  lowering.dag.fences = fences;
  return flow;
}
