// Code that runs once for each item of a list, seen from outside: an inner loop, or the callback of a `map`.
import type { CallNode, LoopNode, Node } from "@reprise/language/syntax";
import { jumpTarget } from "../semantics/effects.ts";
import { hasVisibleEffects } from "./concurrency.ts";
import { array, constant, type Foreseen, helper, lambda } from "./early-value.ts";
import { foresee } from "./foresee.ts";
import type { Surroundings } from "./stretch.ts";
import type { Variables } from "./variables.ts";

export interface Repeat {
  readonly items: Foreseen;
  /** What receives the item and, in a callback, its index. */
  readonly targets: readonly Node[];
  readonly slots: readonly number[];
  readonly body: Node;
}

function repeatOf(
  list: Node,
  targets: readonly Node[],
  body: Node,
  variables: Variables,
): Repeat | undefined {
  const items = helper("concat", foresee(list, variables));
  return items && { items, targets, slots: targets.map(() => variables.newSlot()), body };
}

/** A `for...of` loop of which every turn runs. */
export function loopRepeat(loop: LoopNode, variables: Variables): Repeat | undefined {
  if (loop.type !== "ForOfStatement" || loop.await || loop.left.type !== "VariableDeclaration")
    return undefined;
  const { requests, barrier, exits } = variables.semantics.effects.of(loop.body);
  const goesOn = exits.every((exit) => exit.type === "ContinueStatement" && jumpTarget(exit) === loop);
  if (!requests || barrier || !goesOn) return undefined;
  return repeatOf(loop.right, [loop.left.declarations[0]!.id], loop.body, variables);
}

/** `Promise.all(list.map(callback))`, if the program cannot tell in which order the callbacks end. */
export function mapRepeat(call: CallNode, variables: Variables, around: Surroundings): Repeat | undefined {
  if (call.type !== "CallExpression" || call.callee.type !== "MemberExpression") return undefined;
  const { callees, bindings, effects } = around.semantics;
  const callee = callees.get(call)!;
  if (callee.kind !== "built-in" || callee.tool !== "code:map" || call.arguments.length !== 1)
    return undefined;
  const fn = bindings.functionOf(call.arguments[0]!);
  const own = effects.ofCall(call);
  if (!fn || fn.params.length > 2 || !own.requests || hasVisibleEffects(own)) return undefined;
  if (around.concurrency.waitingFor(call) !== "together") return undefined;
  return repeatOf(call.callee.object, fn.params, fn.body, variables);
}

/** The inputs of a read over all turns of the repeats around it, the outermost first. */
export function inputsOver(repeats: readonly Repeat[], args: Foreseen | undefined): Foreseen | undefined {
  return repeats.reduceRight(
    (inner, { items, slots }) =>
      helper("method", items, constant("flatMap"), array([]), lambda(slots, inner)),
    array([args]),
  );
}
