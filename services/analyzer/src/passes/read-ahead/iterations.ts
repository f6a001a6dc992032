// Code that runs once for each item of a list, seen from outside: an inner loop, or the callback of a `map`.
import type { CallNode, LoopNode, Node } from "@reprise/language/syntax";
import { jumpTarget } from "../semantics/effects.ts";
import { hasVisibleEffects } from "./concurrency.ts";
import { array, constant, type EarlyExpression, helper, lambda } from "./early-expression.ts";
import type { ScanContext } from "./scan-context.ts";
import { translate } from "./translate.ts";
import type { VariableTracker } from "./variable-tracker.ts";

export interface Iteration {
  readonly items: EarlyExpression;
  /** What receives the item and, in a callback, its index. */
  readonly targets: readonly Node[];
  readonly slots: readonly number[];
  readonly body: Node;
}

function iterationOf(
  list: Node,
  targets: readonly Node[],
  body: Node,
  variables: VariableTracker,
): Iteration | undefined {
  const items = helper("concat", translate(list, variables));
  return items && { items, targets, slots: targets.map(() => variables.newSlot()), body };
}

/** A `for...of` loop of which every iteration runs. */
export function loopIteration(loop: LoopNode, variables: VariableTracker): Iteration | undefined {
  if (loop.type !== "ForOfStatement" || loop.await || loop.left.type !== "VariableDeclaration")
    return undefined;
  const { requests, barrier, exits } = variables.semantics.effects.of(loop.body);
  const goesOn = exits.every((exit) => exit.type === "ContinueStatement" && jumpTarget(exit) === loop);
  if (!requests || barrier || !goesOn) return undefined;
  return iterationOf(loop.right, [loop.left.declarations[0]!.id], loop.body, variables);
}

/** `Promise.all(list.map(callback))`, if the program cannot tell in which order the callbacks end. */
export function mapIteration(
  call: CallNode,
  variables: VariableTracker,
  context: ScanContext,
): Iteration | undefined {
  if (call.type !== "CallExpression" || call.callee.type !== "MemberExpression") return undefined;
  const { callees, bindings, effects } = context.semantics;
  const callee = callees.get(call)!;
  if (callee.kind !== "built-in" || callee.tool !== "code:map" || call.arguments.length !== 1)
    return undefined;
  const fn = bindings.functionOf(call.arguments[0]!);
  const own = effects.ofCall(call);
  if (!fn || fn.params.length > 2 || !own.requests || hasVisibleEffects(own)) return undefined;
  if (context.concurrency.awaitModeOf(call) !== "together") return undefined;
  return iterationOf(call.callee.object, fn.params, fn.body, variables);
}

/** The inputs of a read over all iterations of the loops around it, the outermost first. */
export function inputsOver(
  iterations: readonly Iteration[],
  args: EarlyExpression | undefined,
): EarlyExpression | undefined {
  return iterations.reduceRight(
    (inner, { items, slots }) =>
      helper("method", items, constant("flatMap"), array([]), lambda(slots, inner)),
    array([args]),
  );
}
