// Finds the reads of a loop whose arguments do not depend on earlier iterations.
import type { LoopReads } from "@reprise/contracts";
import type { LoopNode, Node, NodeOf } from "@reprise/language/syntax";
import { type Barrier, isDeclaredIn, jumpTarget } from "../semantics/effects.ts";
import { isFresh, rootOf } from "../semantics/freshness.ts";
import type { BlockScanner } from "./block-scanner.ts";
import { array, constant, type EarlyExpression, fixed, helper, type HintSite } from "./early-expression.ts";
import type { ScanContext } from "./scan-context.ts";
import { operation, translate, type TranslationScope } from "./translate.ts";
import type { VariableTracker } from "./variable-tracker.ts";

type Head = Pick<LoopReads, "over" | "awaited">;

/** Runs `scanner` over the loop's body, as seen from just before the loop. */
export function scanLoop(loop: LoopNode, scanner: BlockScanner, context: ScanContext): LoopReads | undefined {
  const { variables, groups } = scanner;
  const { effects, bindings } = context.semantics;
  const site = { time: variables.tick(loop), node: loop };
  const slot = variables.newSlot();
  const { assigns, changes } = effects.of(loop.body);
  const barrier = barrierIn(loop, context);
  // The hints count as given before a wait, so that even an iteration's first read is worth one.
  const leader = groups.lead(site, -1);

  const bindItem = "left" in loop ? itemsOf(loop, slot, variables, site) : undefined;
  for (const binding of assigns)
    if (!isDeclaredIn(binding, loop)) variables.define(binding, binding.writes[0] ?? loop);
  for (const change of changes) {
    const root = bindings.of(rootOf(change.target));
    // `rows[i].x = ...` leaves the rest of `rows` as it is, which only the sandbox can tell.
    const isOneInnerProperty = change.key !== undefined && change.target.type !== "Identifier";
    if (root && !isDeclaredIn(root, loop) && !isOneInnerProperty) variables.touch(change);
  }
  const head = bindItem
    ? bindItem()
    : loop.type === "ForStatement"
      ? counterOf(loop, slot, variables, site)
      : undefined;
  if (barrier) scanner.addBarrier(barrier);
  else if (!head) scanner.addBarrier({ what: "the test of the loop", at: loop });
  scanner.visit(loop.body);

  groups.noteChanges(leader);
  groups.leaders.shift();
  if (!head || !leader.isUseful || variables.unsettledUntil > site.time) return undefined;
  return { slot, ...head, steps: leader.steps };
}

/** Whatever stands between one iteration and the next. `continue` guards only the rest of its own iteration. */
function barrierIn(loop: LoopNode, { semantics: { effects } }: ScanContext): Barrier | undefined {
  const { barrier, exits } = effects.of(loop.body);
  const exit = exits.find((one) => one.type !== "ContinueStatement" || jumpTarget(one) !== loop);
  const what = effects.barrierAt(loop);
  return (
    barrier ??
    (exit && { what: "a guard", at: exit }) ??
    (what === undefined ? undefined : { what, at: loop })
  );
}

/** The list is worked out at once, before any iteration changes a variable. Calling the result binds the item. */
function itemsOf(
  loop: NodeOf<"ForOfStatement" | "ForInStatement">,
  slot: number,
  variables: VariableTracker,
  site: HintSite,
): () => Head | undefined {
  let awaited: LoopReads["awaited"];
  const scope: TranslationScope = {
    semantics: variables.semantics,
    depth: 0,
    valueOf: (binding, key) => variables.valueOf(binding, key),
    newSlot: () => variables.newSlot(),
    awaited({ argument }) {
      if (awaited || variables.semantics.callees.get(argument)?.kind !== "tool") return undefined;
      awaited = { slot: variables.newSlot(), span: argument.range };
      return fixed({ kind: "slot", slot: awaited.slot });
    },
  };
  const right = translate(withoutReordering(loop.right, variables), scope);
  const list =
    loop.type === "ForInStatement" ? helper("global", constant("Object.keys"), array([right])) : right;
  const items = list?.from(site);
  return () => {
    const pattern = loop.left.type === "VariableDeclaration" ? loop.left.declarations[0]!.id : loop.left;
    variables.assign(pattern, fixed({ kind: "slot", slot }));
    return items && { over: { kind: "items", items }, ...(awaited && { awaited }) };
  };
}

/** The list is read as the first iteration starts, and by then a `sort` in the loop's head has been done. */
function withoutReordering(head: Node, { semantics: { callees } }: VariableTracker): Node {
  const callee = callees.get(head);
  const isInPlace = callee?.kind === "built-in" && /^code:(sort|reverse)$/.test(callee.tool ?? "");
  return isInPlace && callee.changes && !isFresh(callee.changes, callees) ? callee.changes : head;
}

/** What a `for` loop sets before its first iteration. */
function startsOf(init: Node | null): readonly { id: Node; init: Node | null }[] {
  if (init?.type === "VariableDeclaration") return init.declarations;
  return init?.type === "AssignmentExpression" && init.operator === "="
    ? [{ id: init.left, init: init.right }]
    : [];
}

function counterOf(
  loop: NodeOf<"ForStatement">,
  slot: number,
  variables: VariableTracker,
  site: HintSite,
): Head | undefined {
  const { init, test, update, body } = loop;
  if (!test || !update) return undefined;
  const { bindings, effects } = variables.semantics;
  const target =
    update.type === "UpdateExpression" ? update.argument : "left" in update ? update.left : update;
  const counter = bindings.of(target);
  let first: EarlyExpression | undefined;
  for (const { id, init: start } of startsOf(init)) {
    const binding = bindings.of(id);
    const value =
      start && binding && !effects.of(body).assigns.has(binding) ? translate(start, variables) : undefined;
    if (binding === counter) first = value;
    variables.assign(id, binding === counter ? fixed({ kind: "slot", slot }) : value);
  }
  const [from, whileTrue, next] = [first, translate(test, variables), nextValue(update, variables)].map(
    (value) => (value && value.readyAt < site.time ? value.from(site) : undefined),
  );
  return from && whileTrue && next && { over: { kind: "counter", first: from, test: whileTrue, next } };
}

function nextValue(update: Node, variables: VariableTracker): EarlyExpression | undefined {
  if (update.type === "UpdateExpression") {
    return operation(update.operator[0]!, [
      operation("+", [translate(update.argument, variables)]),
      constant(1),
    ]);
  }
  if (update.type !== "AssignmentExpression") return undefined;
  const amount = translate(update.right, variables);
  if (update.operator === "=") return amount;
  return /^[-+*/]=$/.test(update.operator)
    ? operation(update.operator[0]!, [translate(update.left, variables), amount])
    : undefined;
}
