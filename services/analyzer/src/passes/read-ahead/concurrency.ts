// An early read answers sooner. Where a program runs things side by side, that could change which finishes first.
import {
  type CallNode,
  enclosingFunction,
  type FunctionNode,
  isCall,
  isFunction,
  isLoop,
  type Node,
} from "@reprise/language/syntax";
import { PROMISE_METHODS } from "../semantics/built-ins.ts";
import { type Effects, isPure } from "../semantics/effects.ts";
import type { Semantics } from "../semantics/semantics.ts";

/** How the code that makes a promise waits for it: by itself, with all of some others, in a race, or not there. */
export type AwaitMode = "alone" | "together" | "racing" | "floating";

export function hasVisibleEffects(effects: Effects): boolean {
  return !isPure({ ...effects, requests: false });
}

export class Concurrency {
  /** From this offset on, work that the program left running could notice an early answer. */
  readonly unsafeFrom: number = Infinity;
  readonly #semantics: Semantics;
  readonly #hasRace: boolean;
  readonly #runsAlone = new Map<Node, boolean>();

  constructor(semantics: Semantics) {
    this.#semantics = semantics;
    const calls = [...semantics.callees.keys()].filter(isCall);
    this.#hasRace = calls.some((call) => this.#combinator(call) === "racing");
    for (const call of calls) {
      if (this.#leavesWorkRunning(call))
        this.unsafeFrom = Math.min(this.unsafeFrom, this.#firstOffsetAfter(call));
    }
  }

  awaitModeOf(promise: Node): AwaitMode {
    let mode: AwaitMode = "alone";
    for (let node = promise; ; node = node.parent!) {
      const parent = node.parent!;
      if (parent.type === "AwaitExpression" || parent.type === "ReturnStatement" || isFunction(parent))
        return mode;
      const combined = this.#combinator(parent);
      if (combined && mode !== "racing") mode = combined;
      else if (!combined && !this.#passesOn(node, parent)) return "floating";
    }
  }

  /** Whether reads may be hinted from inside this function. */
  allowsEarlyReads(fn: FunctionNode): boolean {
    return (
      this.#isAlone(fn) || (!this.#hasRace && !hasVisibleEffects(this.#semantics.effects.ofFunction(fn)))
    );
  }

  #isAlone(fn: FunctionNode): boolean {
    const { source, bindings } = this.#semantics;
    if (fn === source.root) return true;
    if (!this.#runsAlone.has(fn)) {
      // Recursion does not make it run beside itself.
      this.#runsAlone.set(fn, true);
      const name =
        fn.parent.type === "VariableDeclarator" ? fn.parent.id : fn.type === "FunctionDeclaration" && fn.id;
      const uses = name ? (bindings.of(name)?.reads ?? []) : [fn];
      const isAwaitedCall = (use: Node): boolean =>
        use.parent?.type === "CallExpression" &&
        use.parent.callee === use &&
        this.awaitModeOf(use.parent) === "alone" &&
        this.#isAlone(enclosingFunction(use)!);
      this.#runsAlone.set(fn, uses.every(isAwaitedCall));
    }
    return this.#runsAlone.get(fn)!;
  }

  #leavesWorkRunning(call: CallNode): boolean {
    const { callees, effects } = this.#semantics;
    const callee = callees.get(call)!;
    const isContinuation = call.type === "CallExpression" && this.#isPromiseMethod(call.callee);
    const own = effects.ofCall(call);
    const isAsynchronous = isContinuation || own.requests || (callee.kind === "helper" && callee.fn.async);
    if (!isAsynchronous || this.awaitModeOf(call) !== "floating") return false;
    // The executor itself holds reads back while a write is out.
    return this.#hasRace || (callee.kind !== "tool" && hasVisibleEffects(own));
  }

  #firstOffsetAfter(call: Node): number {
    const { source, bindings } = this.#semantics;
    let offset = call.range[0];
    for (let node = call; node !== source.root; node = node.parent!) {
      if (isFunction(node) && !bindings.soleCallOf(node)) return 0;
      if (isLoop(node)) offset = node.range[0];
    }
    return offset;
  }

  #combinator(node: Node): AwaitMode | undefined {
    if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
    const { bindings } = this.#semantics;
    if (bindings.globalName(node.callee.object) !== "Promise") return undefined;
    const name = bindings.keyOf(node.callee.property, node.callee.computed);
    return name === "all" || name === "allSettled" ? "together" : "racing";
  }

  #passesOn(node: Node, parent: Node): boolean {
    if (parent.type === "CallExpression") return parent.callee === node && this.#isPromiseMethod(node);
    if (parent.type === "ArrayExpression") return this.#combinator(parent.parent) !== undefined;
    const isChoice = parent.type === "ConditionalExpression" || parent.type === "LogicalExpression";
    return (
      isChoice ||
      parent.type === "SpreadElement" ||
      parent.type === "ChainExpression" ||
      this.#isPromiseMethod(parent)
    );
  }

  #isPromiseMethod(node: Node): boolean {
    if (node.type !== "MemberExpression") return false;
    return PROMISE_METHODS.has(this.#semantics.bindings.keyOf(node.property, node.computed) ?? "");
  }
}
