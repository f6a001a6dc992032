// Sums up what running a piece of a program can do, the functions that it calls included.
import {
  argumentNodes,
  type CallNode,
  childrenOf,
  contains,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  type Node,
  type NodeOf,
  targetsOf,
} from "@reprise/language/syntax";
import type { Binding, Bindings } from "./bindings.ts";
import { CALLBACK_METHODS, PURE_FUNCTIONS } from "./built-ins.ts";
import { type Callee, isRequest } from "./callees.ts";
import type { DeclaredMembers } from "./declared-members.ts";
import { isFresh, rootOf } from "./freshness.ts";
import { whyNotEarly } from "./tool-directory.ts";

const HELPER_DEPTH_MAX = 16;

/** Something that no read may pass. */
export interface Barrier {
  /** A noun phrase, such as "a timer". */
  readonly what: string;
  readonly at: Node;
}

/** A change to an object: to one property, or without a key to any. */
export interface Change {
  readonly target: Node;
  readonly key?: string | undefined;
}

type Exit = NodeOf<"ReturnStatement" | "ThrowStatement" | "BreakStatement" | "ContinueStatement">;

export interface Effects {
  barrier?: Barrier;
  /** Whether it can call a tool or a capability, or ask a question. */
  requests: boolean;
  /** Whether one of those must keep its place. */
  orderedRequests: boolean;
  /** Whether it logs, or reads the clock or the random seed. */
  impure: boolean;
  /** Variables from outside it that it assigns. */
  readonly assigns: Set<Binding>;
  /** Changes to objects that may be known outside it. */
  readonly changes: Change[];
  /** Statements by which control can leave it early. */
  readonly exits: Exit[];
}

export function isPure({ barrier, requests, impure, assigns, changes }: Effects): boolean {
  return !barrier && !requests && !impure && assigns.size === 0 && changes.length === 0;
}

function noEffects(): Effects {
  return {
    requests: false,
    orderedRequests: false,
    impure: false,
    assigns: new Set(),
    changes: [],
    exits: [],
  };
}

export class EffectFinder {
  readonly #bindings: Bindings;
  readonly #callees: ReadonlyMap<Node, Callee>;
  readonly #members: DeclaredMembers;
  readonly #ofNodes = new Map<Node, Effects>();
  readonly #ofFunctions = new Map<Node, Effects>();
  readonly #open = new Set<Node>();

  constructor(bindings: Bindings, callees: ReadonlyMap<Node, Callee>, members: DeclaredMembers) {
    this.#bindings = bindings;
    this.#callees = callees;
    this.#members = members;
  }

  /** Of evaluating a node. Evaluating a function does not run it. */
  of(node: Node): Effects {
    let effects = this.#ofNodes.get(node);
    if (!effects) {
      effects = noEffects();
      this.#collect(node, node, effects);
      this.#ofNodes.set(node, effects);
    }
    return effects;
  }

  /** Of a call itself and its callbacks, without those of working out its callee and arguments. */
  ofCall(call: CallNode): Effects {
    const effects = noEffects();
    this.#addCall(call, undefined, effects);
    return effects;
  }

  /** Whether reading or writing this member can run a getter or a setter. */
  isAccessor(key: Node, computed: boolean): boolean {
    const { accessors } = this.#members;
    const name = this.#bindings.keyOf(key, computed);
    return name === undefined ? accessors.size > 0 : accessors.has(name);
  }

  /** Of running a function. */
  ofFunction(fn: FunctionNode): Effects {
    const known = this.#ofFunctions.get(fn);
    if (known) return known;
    const effects = noEffects();
    if (this.#open.has(fn) || this.#open.size >= HELPER_DEPTH_MAX) {
      return { ...effects, barrier: { what: "a recursive or deeply nested call", at: fn } };
    }
    this.#open.add(fn);
    for (const part of [...fn.params, fn.body]) this.#collect(part, fn, effects);
    this.#open.delete(fn);
    const thrown = effects.exits.splice(0).find((exit) => exit.type === "ThrowStatement");
    if (thrown) effects.barrier ??= { what: "a guard", at: thrown };
    if (fn.generator) effects.barrier ??= { what: "a generator", at: fn };
    this.#ofFunctions.set(fn, effects);
    return effects;
  }

  #collect(node: Node, scope: Node, effects: Effects): void {
    if (isFunction(node)) return;
    for (const child of childrenOf(node)) this.#collect(child, scope, effects);
    if (isCall(node)) return this.#addCall(node, scope, effects);
    for (const target of assignedBy(node)) this.#addAssignment(target, scope, effects);
    if (isExit(node) && leaves(node, scope)) effects.exits.push(node);
    const what = this.barrierAt(node);
    if (what) effects.barrier ??= { what, at: node };
  }

  /** What makes this node itself a barrier, calls aside. */
  barrierAt(node: Node): string | undefined {
    const isDestructured = node.type === "Property" && node.parent.type === "ObjectPattern";
    if (node.type === "MemberExpression" || isDestructured) {
      const key = "key" in node ? node.key : node.property;
      return this.isAccessor(key, node.computed) ? "a getter or setter" : undefined;
    }
    if (node.type === "YieldExpression" || (node.type === "ForOfStatement" && node.await))
      return "a generator";
    const isOpenEnded = node.type === "WhileStatement" || node.type === "DoWhileStatement";
    return isOpenEnded || (node.type === "ForStatement" && !node.update)
      ? "a loop that may not end"
      : undefined;
  }

  #addCall(call: CallNode, scope: Node | undefined, effects: Effects): void {
    const callee = this.#callees.get(call)!;
    const what = barrierOf(callee);
    if (what) effects.barrier ??= { what, at: call };
    effects.requests ||= isRequest(callee);
    effects.orderedRequests ||= isRequest(callee) && what !== undefined;
    if (callee.kind === "helper") this.#merge(this.ofFunction(callee.fn), scope, effects);
    if (callee.kind === "built-in") {
      effects.impure ||= callee.impure === true;
      if (callee.changes) this.#addChange({ target: callee.changes }, scope, effects);
    }
    for (const [index, value] of argumentNodes(call).entries()) {
      const fn = this.#bindings.functionOf(value);
      if (fn) this.#merge(this.ofFunction(fn), scope, effects);
      else if (index === 0 && this.#isUnknownCallback(call, value)) {
        effects.barrier ??= { what: "a call that the analyzer cannot see into", at: call };
      }
    }
  }

  #isUnknownCallback(call: CallNode, value: Node): boolean {
    if (call.type !== "CallExpression" || call.callee.type !== "MemberExpression") return false;
    if (!CALLBACK_METHODS.has(this.#bindings.keyOf(call.callee.property, call.callee.computed) ?? ""))
      return false;
    return (
      this.#callees.get(call)?.kind === "built-in" &&
      !PURE_FUNCTIONS.has(this.#bindings.globalName(value) ?? "")
    );
  }

  #merge(inner: Effects, scope: Node | undefined, effects: Effects): void {
    if (inner.barrier) effects.barrier ??= inner.barrier;
    effects.requests ||= inner.requests;
    effects.orderedRequests ||= inner.orderedRequests;
    effects.impure ||= inner.impure;
    for (const binding of inner.assigns) if (!isDeclaredIn(binding, scope)) effects.assigns.add(binding);
    for (const change of inner.changes) {
      if (!effects.changes.includes(change)) this.#addChange(change, scope, effects);
    }
  }

  #addAssignment(target: Node, scope: Node, effects: Effects): void {
    if (target.type === "MemberExpression") {
      const key = this.#bindings.keyOf(target.property, target.computed);
      return this.#addChange({ target: target.object, key }, scope, effects);
    }
    const binding = this.#bindings.of(target);
    if (binding && !isDeclaredIn(binding, scope)) effects.assigns.add(binding);
  }

  #addChange(change: Change, scope: Node | undefined, effects: Effects): void {
    if (!isFresh(change.target, this.#callees) && !this.#isPrivate(rootOf(change.target), scope)) {
      effects.changes.push(change);
    }
  }

  /** A variable of `scope` that holds something made there, or the accumulator of a `reduce` that starts anew. */
  #isPrivate(root: Node, scope: Node | undefined): boolean {
    const binding = this.#bindings.of(root);
    if (!binding?.declaration || !isDeclaredIn(binding, scope)) return false;
    const owner = binding.declaration.parent!;
    const call = isFunction(owner) && owner.params[0] === binding.declaration ? owner.parent : undefined;
    const callee = call && this.#callees.get(call);
    const isReduce = callee?.kind === "built-in" && callee.tool?.startsWith("code:reduce");
    const value = isReduce ? argumentNodes(call as CallNode)[1] : this.#bindings.initializerOf(root);
    return value !== undefined && isFresh(value, this.#callees);
  }
}

function barrierOf(callee: Callee): string | undefined {
  switch (callee.kind) {
    case "tool":
      if (!callee.known) return "a call to a computed tool";
      if (!whyNotEarly(callee.known)) return undefined;
      return `the ${callee.known.effect === "read" ? "call" : "write"} ${callee.tool}`;
    case "capability":
      return `the capability call ${callee.tool}`;
    case "question":
      return "a question";
    case "timer":
      return "a timer";
    case "unknown":
      return "a call that the analyzer cannot see into";
    default:
      return undefined;
  }
}

export function assignedBy(node: Node): Node[] {
  if (node.type === "AssignmentExpression") return targetsOf(node.left);
  if (node.type === "UpdateExpression") return [node.argument];
  if (node.type === "ForOfStatement" || node.type === "ForInStatement") return targetsOf(node.left);
  if (node.type === "VariableDeclarator" && node.init) return targetsOf(node.id);
  if (node.type !== "UnaryExpression" || node.operator !== "delete") return [];
  return [node.argument.type === "ChainExpression" ? node.argument.expression : node.argument];
}

/** A `var` outlives the statement that declares it, but not the function. */
export function isDeclaredIn({ declaration }: Binding, scope: Node | undefined): boolean {
  if (!declaration || !scope || !contains(scope, declaration)) return false;
  let owner = declaration.parent;
  while (owner && owner.type !== "VariableDeclaration" && !isFunction(owner)) owner = owner.parent;
  return isFunction(scope) || owner?.type !== "VariableDeclaration" || owner.kind !== "var";
}

export function isExit(node: Node): node is Exit {
  return /^(Return|Throw|Break|Continue)Statement$/.test(node.type);
}

/** The statement that a `break` ends, or the loop that a `continue` repeats. */
export function jumpTarget(exit: Exit): Node | undefined {
  if (exit.type === "ReturnStatement" || exit.type === "ThrowStatement") return undefined;
  for (let at: Node | undefined = exit.parent; at; at = at.parent) {
    if (exit.label) {
      if (at.type === "LabeledStatement" && at.label.name === exit.label.name) return at.body;
    } else if (isLoop(at) || (at.type === "SwitchStatement" && exit.type === "BreakStatement")) return at;
  }
  return undefined;
}

function leaves(exit: Exit, scope: Node): boolean {
  const target = exit.type === "ThrowStatement" ? catcherOf(exit, scope) : jumpTarget(exit);
  return !target || !contains(scope, target);
}

function catcherOf(exit: Node, scope: Node): Node | undefined {
  for (let at = exit; at !== scope; at = at.parent!) {
    if (at.parent?.type === "TryStatement" && at.parent.block === at && at.parent.handler) return at.parent;
  }
  return undefined;
}
