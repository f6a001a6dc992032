// Adds the nodes of decisions and loops.
import { headOf, LOOP_NAMES, type LoopNode, type Node, type NodeOf } from "@reprise/language/syntax";
import { BINARY_OPERATORS } from "../semantics/built-ins.ts";
import { isPure } from "../semantics/effects.ts";
import { assignTo } from "./lower-calls.ts";
import { flowFrom, type Lowering } from "./lowering.ts";
import { type Flow, joinFlows, NO_FLOW } from "./variable-flow.ts";

type Branch = readonly (Node | null | undefined)[];

function lowerDecision(
  lowering: Lowering,
  syntax: Node,
  tool: string,
  test: Flow,
  branches: readonly Branch[],
): Flow {
  const { dag, semantics } = lowering;
  const { orderedRequests, requests, exits } = semantics.effects.of(syntax);
  const decision = lowering.add(syntax, { kind: "decision", tool }, test, !requests && exits.length === 0);
  if (orderedRequests || exits.length > 0) dag.fence(decision, "condition");
  const flows = [flowFrom(decision)];
  const lowerBranch = (branch: Branch) => (): void => {
    for (const node of branch) if (node) flows.push(lowering.lower(node));
  };
  lowering.within({ isConditional: true }, () => dag.branches(decision, branches.map(lowerBranch)));
  return joinFlows(flows);
}

export function lowerIf(lowering: Lowering, node: NodeOf<"IfStatement" | "ConditionalExpression">): Flow {
  return lowerDecision(lowering, node, "control:if", lowering.lower(node.test), [
    [node.consequent],
    [node.alternate],
  ]);
}

export function lowerSwitch(lowering: Lowering, node: NodeOf<"SwitchStatement">): Flow {
  const branches = node.cases.map(({ test, consequent }) => [test, ...consequent]);
  return lowerDecision(lowering, node, "control:switch", lowering.lower(node.discriminant), branches);
}

/** `a && b` is an operation, unless it decides whether a request is made. */
export function lowerLogical(lowering: Lowering, node: NodeOf<"LogicalExpression">): Flow {
  const name = BINARY_OPERATORS[node.operator]!;
  const left = lowering.lower(node.left);
  if (lowering.semantics.effects.of(node.right).requests) {
    return joinFlows([left, lowerDecision(lowering, node, `control:${name}`, left, [[node.right]])]);
  }
  const inputs = joinFlows([
    left,
    lowering.within({ isConditional: true }, () => lowering.lower(node.right)),
  ]);
  const operation = lowering.add(node, { kind: "operation", tool: `code:${name}` }, inputs, true);
  return { nodes: [operation], objects: inputs.objects };
}

export function lowerLoop(lowering: Lowering, node: LoopNode): Flow {
  const { dag, semantics } = lowering;
  const effects = semantics.effects.of(node);
  const head = headOf(node);
  const source = head ? lowering.lower(head) : NO_FLOW;
  return lowering.region(node, isPure(effects), () => {
    const loop = lowering.add(node, { kind: "loop", tool: `loop:${LOOP_NAMES[node.type]}` }, source, true);
    if (effects.orderedRequests || effects.exits.length > 0) dag.fence(loop, "order");
    const lowerIteration = (): void => {
      if ("left" in node) assignTo(lowering, node.left, joinFlows([source, flowFrom(loop)]));
      for (const part of partsOfIteration(node)) if (part) lowering.lower(part);
    };
    const before = dag.fences;
    lowering.within({ isConditional: true }, () => dag.branches(loop, [lowerIteration]));
    // A guard inside the loop guards only the rest of the loop.
    if (!effects.orderedRequests) dag.fences = before;
    for (const input of externalInputs(lowering, loop.index)) dag.link(input, loop, "data");
    return NO_FLOW;
  });
}

function partsOfIteration(node: LoopNode): (Node | null)[] {
  if (node.type === "ForStatement") return [node.test, node.body, node.update];
  if (node.type === "DoWhileStatement") return [node.body, node.test];
  return node.type === "WhileStatement" ? [node.test, node.body] : [node.body];
}

/** The nodes before `index` that later ones read, which the node at `index` then needs too. */
function externalInputs({ dag }: Lowering, index: number) {
  return dag.nodes
    .slice(index + 1)
    .flatMap(({ id }) => dag.graph.mapInNeighbors(id, (_id, { node }) => node))
    .filter((node) => node.index < index);
}

export function lowerTry(lowering: Lowering, { block, handler, finalizer }: NodeOf<"TryStatement">): Flow {
  const { dag } = lowering;
  const first = dag.nodes.length;
  lowering.within({ isConditional: true }, () => {
    lowering.lower(block);
    // The handler runs if something in the block throws, most likely a call.
    const tried = dag.nodes.slice(first);
    const cause = tried.findLast(({ kind }) => kind === "tool") ?? tried.at(-1);
    const lowerHandler = (): void => {
      if (handler?.param) assignTo(lowering, handler.param, NO_FLOW);
      if (handler) lowering.lower(handler.body);
    };
    dag.branches(cause, [lowerHandler]);
  });
  return finalizer ? lowering.lower(finalizer) : NO_FLOW;
}
