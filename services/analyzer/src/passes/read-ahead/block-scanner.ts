// Follows code that runs from top to bottom, and finds the reads in it that may start with an earlier call.
import {
  argumentNodes,
  calleeNode,
  type CallNode,
  childrenOf,
  type FunctionNode,
  headOf,
  isCall,
  isFunction,
  isLoop,
  type Node,
  type NodeOf,
} from "@reprise/language/syntax";
import type { Callee } from "../semantics/callees.ts";
import { assignedBy, type Barrier, type Change, type Effects, isExit } from "../semantics/effects.ts";
import { isFresh, rootOf } from "../semantics/freshness.ts";
import { whyNotEarly } from "../semantics/tool-directory.ts";
import { hasVisibleEffects } from "./concurrency.ts";
import { constant, fixed, helper } from "./early-expression.ts";
import { inputsOver, type Iteration, loopIteration, mapIteration } from "./iterations.ts";
import { ReadGroups } from "./read-groups.ts";
import type { ScanContext } from "./scan-context.ts";
import { operation, translate } from "./translate.ts";
import { VariableTracker } from "./variable-tracker.ts";

/** A helper that makes reads is followed into, if it is this small and this near. */
const HELPER_CHARS_MAX = 2_000;
const HELPER_DEPTH_MAX = 2;

export class BlockScanner {
  readonly variables: VariableTracker;
  readonly groups: ReadGroups;
  readonly #context: ScanContext;
  #barrier: (Barrier & { readonly time: number }) | undefined;
  #waits = 0;
  #helperDepth = 0;
  readonly #iterations: Iteration[] = [];

  constructor(context: ScanContext, start: Node) {
    this.#context = context;
    this.variables = new VariableTracker(context.semantics, start);
    this.groups = new ReadGroups(this.variables.changes);
  }

  /** No later read may pass this point. */
  addBarrier(barrier: Barrier): void {
    this.#barrier = { ...barrier, time: this.variables.tick(barrier.at) };
  }

  visit(node: Node): void {
    if (isFunction(node)) return;
    if (isCall(node)) return this.#call(node);
    const [first, ...optional] = unconditionalPartFirst(node);
    if (optional.length > 0) return this.#choice(node, first, optional);
    switch (node.type) {
      case "VariableDeclarator":
        if (node.init) this.visit(node.init);
        return this.#assign(node.id, node.init ?? undefined);
      case "AssignmentExpression":
      case "UpdateExpression":
        return this.#assignment(node);
      case "TryStatement":
        return this.#try(node);
      case "ClassBody":
        return this.#passOver(node);
      case "ChainExpression":
        return this.#chain(node);
      default:
        for (const child of childrenOf(node)) this.visit(child);
        return this.#leave(node);
    }
  }

  #leave(node: Node): void {
    const { effects } = this.#context.semantics;
    if (node.type === "AwaitExpression") this.#waits++;
    for (const target of assignedBy(node)) this.#changeProperty(target);
    const what = isExit(node) ? "a guard" : effects.barrierAt(node);
    if (what) this.addBarrier({ what, at: node });
  }

  #choice(node: Node, first: Node | undefined, optional: readonly (Node | undefined)[]): void {
    if (first) this.visit(first);
    const iteration = isLoop(node) ? loopIteration(node, this.variables) : undefined;
    const parts = isLoop(node) ? [node] : optional.filter((part) => part !== undefined);
    // A switch is passed over whole, since its own `break` guards nothing after it.
    for (const part of node.type === "SwitchStatement" ? [node] : parts) this.#passOver(part);
    if (iteration) this.#iterate(iteration);
    if (this.#helperDepth === 0) for (const part of parts) this.#context.branch(part, node);
    if (node.type === "AssignmentExpression") this.#assign(node.left, undefined);
  }

  /** Follows one iteration. The effects of all iterations have been applied already, so it sees none of them as constant. */
  #iterate(iteration: Iteration): void {
    if (this.#helperDepth >= HELPER_DEPTH_MAX) return;
    const { variables } = this;
    const barrier = this.#barrier;
    this.#iterations.push(iteration);
    this.#helperDepth++;
    for (const [index, target] of iteration.targets.entries()) {
      variables.assign(target, fixed({ kind: "slot", slot: iteration.slots[index]! }));
    }
    this.visit(iteration.body);
    // What an iteration leaves in a variable belongs to that iteration.
    for (const target of iteration.targets) variables.assign(target, undefined);
    for (const binding of this.#context.semantics.effects.of(iteration.body).assigns) {
      variables.define(binding, iteration.body);
    }
    this.#helperDepth--;
    this.#iterations.pop();
    this.#barrier = barrier;
  }

  #change(change: Change, within?: Node): void {
    if (this.#iterations.length > 0) this.variables.touch(change);
    else this.variables.change(change, within);
  }

  #try({ block, handler, finalizer }: NodeOf<"TryStatement">): void {
    this.visit(block);
    // Any of the block's assignments may have been left out.
    for (const binding of this.#context.semantics.effects.of(block).assigns)
      this.variables.define(binding, block);
    if (handler) {
      this.#passOver(handler);
      if (this.#helperDepth === 0) this.#context.branch(handler.body, handler);
    }
    if (finalizer) this.visit(finalizer);
  }

  #passOver(node: Node): void {
    this.#apply(this.#context.semantics.effects.of(node), node);
  }

  /** Only the start of `a?.b(c)` is sure to run. */
  #chain(node: NodeOf<"ChainExpression">): void {
    this.visit(rootOf(node));
    this.#passOver(node);
  }

  #apply({ barrier, exits, assigns, changes, requests }: Effects, node: Node): void {
    for (const change of changes) this.#change(change, node);
    for (const binding of assigns) this.variables.define(binding, node);
    if (requests) this.#waits++;
    if (barrier) this.addBarrier(barrier);
    else if (exits[0]) this.addBarrier({ what: "a guard", at: exits[0] });
  }

  #assignment(node: NodeOf<"AssignmentExpression" | "UpdateExpression">): void {
    const [target, right] = node.type === "UpdateExpression" ? [node.argument] : [node.left, node.right];
    if (target.type === "MemberExpression") this.visit(target);
    if (right) this.visit(right);
    if (node.operator === "=") return this.#assign(target, right);
    const { variables } = this;
    const [symbol, amount] = right
      ? [node.operator.slice(0, -1), translate(right, variables)]
      : [node.operator[0]!, constant(1)];
    const old = right ? translate(target, variables) : operation("+", [translate(target, variables)]);
    const isSimple =
      target.type === "Identifier" && !(right && this.#context.semantics.effects.of(right).assigns.size);
    for (const property of variables.assign(
      target,
      isSimple ? operation(symbol, [old, amount]) : undefined,
    )) {
      this.#changeProperty(property);
    }
  }

  #assign(pattern: Node, source: Node | undefined): void {
    const isDeclared = pattern.parent?.type === "VariableDeclarator";
    if (pattern.type !== "Identifier" && pattern.type !== "MemberExpression") this.#passOver(pattern);
    const isUndefined =
      isDeclared && (pattern.parent!.parent as NodeOf<"VariableDeclaration">).kind === "let";
    const value = source ? translate(source, this.variables) : isUndefined ? constant(undefined) : undefined;
    for (const property of this.variables.assign(pattern, value, source)) this.#changeProperty(property);
  }

  #changeProperty(target: Node): void {
    if (target.type !== "MemberExpression") return;
    const key = this.#context.semantics.bindings.keyOf(target.property, target.computed);
    if (!isFresh(target.object, this.#context.semantics.callees))
      this.#change({ target: target.object, key });
  }

  #call(call: CallNode): void {
    const { callees, effects } = this.#context.semantics;
    const callee = callees.get(call)!;
    this.visit(calleeNode(call));
    for (const value of argumentNodes(call)) this.visit(value);
    const own = effects.ofCall(call);
    if (callee.kind === "tool") this.#tool(call, callee);
    const iteration = mapIteration(call, this.variables, this.#context);
    if (iteration) this.#mapped(call, iteration);
    if (callee.kind === "helper" && this.#canFollow(call, callee.fn, own)) this.#follow(call, callee.fn);
    else this.#apply({ ...own, requests: false }, call);
  }

  #mapped(call: CallNode, iteration: Iteration): void {
    const waits = this.#waits;
    if (this.#helperDepth === 0) this.groups.lead({ time: this.variables.tick(call), node: call }, waits);
    this.#iterate(iteration);
    // A callback's `await` does not hold up the code around it.
    this.#waits = waits;
  }

  #tool(call: CallNode, { known }: Extract<Callee, { kind: "tool" }>): void {
    const objection = known ? whyNotEarly(known) : "its tool is computed";
    const reason = objection ?? this.#read(call, known!.path);
    if (this.#helperDepth > 0) return;
    this.#context.explain(call, reason);
    if (!objection && canLead(call) && argumentNodes(call).length <= 1)
      this.groups.lead({ time: this.variables.tick(call), node: call }, this.#waits, known!.path);
  }

  /** Gives the reason if the read stays where it is. The first call of a program needs none. */
  #read(call: CallNode, path: string[]): string | undefined {
    const { concurrency, lineOf } = this.#context;
    const waiting = concurrency.awaitModeOf(call);
    if (waiting === "racing" || waiting === "floating" || call.range[0] >= concurrency.unsafeFrom) {
      return "the program could tell that it answered sooner";
    }
    const [input, ...others] = argumentNodes(call);
    const args = others.length > 0 ? undefined : input ? translate(input, this.variables) : helper("object");
    const barrier = this.#barrier;
    const isRepeated = this.#iterations.length > 0;
    const hinted = isRepeated ? inputsOver(this.#iterations, args) : args;
    if (hinted && this.groups.join({ path, args: hinted, isRepeated }, barrier?.time ?? 0, this.#waits))
      return undefined;
    const lastCall = this.groups.leaders.at(-1)?.time ?? 0;
    if (barrier && barrier.time > lastCall) return `it follows ${barrier.what} on line ${lineOf(barrier.at)}`;
    if (lastCall === 0) return undefined;
    if (!args) return "its arguments cannot be worked out without running the program";
    if (args.readyAt < lastCall) return undefined;
    return `its arguments depend on line ${lineOf(this.variables.events[args.readyAt]!)}`;
  }

  #canFollow(call: CallNode, fn: FunctionNode, effects: Effects): boolean {
    if (!effects.requests || effects.barrier || this.#helperDepth >= HELPER_DEPTH_MAX) return false;
    if (fn.range[1] - fn.range[0] > HELPER_CHARS_MAX || !canLead(call)) return false;
    const { concurrency, semantics } = this.#context;
    const waiting = concurrency.awaitModeOf(call);
    const isUnseen = waiting === "alone" || (waiting === "together" && !hasVisibleEffects(effects));
    const takesCallback = argumentNodes(call).some((value) => semantics.bindings.functionOf(value));
    return isUnseen && !takesCallback && call.range[0] < concurrency.unsafeFrom;
  }

  #follow(call: CallNode, fn: FunctionNode): void {
    const { variables } = this;
    const given = argumentNodes(call);
    const values = given.map((value) => translate(value, variables));
    if (this.#helperDepth === 0) this.groups.lead({ time: variables.tick(call), node: call }, this.#waits);
    const barrier = this.#barrier;
    this.#helperDepth++;
    for (const [index, param] of fn.params.entries()) {
      variables.assign(param, index < given.length ? values[index] : constant(undefined));
    }
    this.visit(fn.body);
    this.#helperDepth--;
    // Its `return` guards only the rest of the helper.
    this.#barrier = barrier;
  }
}

/** Hints are added after a call's last argument, which a spread leaves no room for. */
function canLead(call: CallNode): boolean {
  return call.type === "CallExpression" && call.arguments.every(({ type }) => type !== "SpreadElement");
}

/** For a node that chooses what to run: the part that always runs, if any, and then those that may not. */
function unconditionalPartFirst(node: Node): (Node | undefined)[] {
  if (isLoop(node)) return [headOf(node), node.body];
  switch (node.type) {
    case "IfStatement":
    case "ConditionalExpression":
      return [node.test, node.consequent, node.alternate ?? undefined];
    case "LogicalExpression":
      return [node.left, node.right];
    case "AssignmentExpression":
      return /^(&&|\|\||\?\?)=$/.test(node.operator) ? [node.left, node.right] : [];
    case "SwitchStatement":
      return [node.discriminant, ...node.cases];
    default:
      return [];
  }
}
