// What holds on every path through a program. Each answer is "no" wherever the code is hard to follow.
import {
  type CallNode,
  enclosingFunction,
  type FunctionNode,
  isFunction,
  type Node,
  walk,
} from "@reprise/language/syntax";
import type { Semantics } from "../semantics/semantics.ts";

/** These evaluate all their children, and catch nothing. */
const UNCONDITIONAL: ReadonlySet<string> = new Set([
  "ArrayExpression",
  "ArrayPattern",
  "AwaitExpression",
  "BinaryExpression",
  "BlockStatement",
  "CallExpression",
  "ExpressionStatement",
  "MemberExpression",
  "NewExpression",
  "ObjectExpression",
  "ObjectPattern",
  "Property",
  "ReturnStatement",
  "SpreadElement",
  "TemplateLiteral",
  "UnaryExpression",
  "VariableDeclaration",
  "VariableDeclarator",
]);
export const ARITHMETIC: ReadonlySet<string> = new Set(["+", "-", "*", "/", "%", "**"]);
const ORDERING: ReadonlySet<string> = new Set(["<", "<=", ">", ">="]);
const THROWS_ON_UNDEFINED = /^(JSON\.parse|Object\.(keys|values|entries)|Array\.from)$/;
const CONVERTS = /^(String|Number|JSON\.stringify|Math\.\w+)$/;

export function alwaysEvaluates(parent: Node, child: Node): boolean {
  switch (parent.type) {
    case "IfStatement":
    case "ConditionalExpression":
    case "WhileStatement":
      return parent.test === child;
    case "ForStatement":
      return parent.init === child || parent.test === child;
    case "ForOfStatement":
    case "ForInStatement":
      return parent.right === child;
    case "LogicalExpression":
      return parent.left === child;
    case "SwitchStatement":
      return parent.discriminant === child;
    case "AssignmentExpression":
      return !["||=", "&&=", "??="].includes(parent.operator);
    default:
      return UNCONDITIONAL.has(parent.type);
  }
}

/** Whether its parent throws if the node is `undefined`. */
function isDereferenced(node: Node): boolean {
  const parent = node.parent!;
  switch (parent.type) {
    case "MemberExpression":
      return parent.object === node && !parent.optional;
    case "CallExpression":
      return parent.callee === node && !parent.optional;
    case "ForOfStatement":
      return parent.right === node;
    case "SpreadElement":
      return parent.parent.type !== "ObjectExpression";
    case "VariableDeclarator":
      return parent.id.type !== "Identifier";
    default:
      return false;
  }
}

/** As in `if (r.count < 5)`. Both `r.errors > 0` and `r.a < 5 || r.b < 5` may allow for a missing field. */
function isMeasured(node: Node): boolean {
  const parent = node.parent!;
  if (parent.type !== "BinaryExpression" || !ORDERING.has(parent.operator)) return false;
  const asksIfAny = parent.operator === ">" && parent.right.type === "Literal" && parent.right.value === 0;
  return !asksIfAny && parent.parent.type !== "LogicalExpression";
}

export class Certainty {
  readonly #semantics: Semantics;
  /** Where the first `return` of each function ends. What follows it may never run. */
  readonly #firstReturns = new Map<FunctionNode | undefined, number>();
  readonly #running = new Map<Node, boolean>();
  readonly #needed = new Map<Node, boolean>();
  readonly #output = new Map<Node, boolean>();

  constructor(semantics: Semantics) {
    this.#semantics = semantics;
    walk(semantics.source.root, (node) => {
      if (node.type !== "ReturnStatement") return;
      const fn = enclosingFunction(node);
      if (!this.#firstReturns.has(fn)) this.#firstReturns.set(fn, node.range[1]);
    });
  }

  /** No run completes without evaluating the node, and nothing catches what it throws. */
  alwaysRuns(node: Node): boolean {
    return remembered(this.#running, node, () => {
      const parent = node.parent!;
      if (node.range[0] >= (this.#firstReturns.get(enclosingFunction(node)) ?? Infinity)) return false;
      if (!isFunction(parent)) return alwaysEvaluates(parent, node) && this.alwaysRuns(parent);
      if (parent === this.#semantics.source.root) return true;
      const call = parent.body === node ? this.#soleCallOf(parent) : undefined;
      return call !== undefined && this.alwaysRuns(call) && (!parent.async || this.isAwaited(call));
    });
  }

  /** Whether the promise's rejection is thrown where the promise is made. */
  isAwaited(promise: Node): boolean {
    if (promise.parent!.type === "AwaitExpression") return true;
    const all = this.promiseAllOf(promise);
    if (all) return this.isAwaited(all);
    return this.#isReturned(promise, (call) => this.isAwaited(call));
  }

  /** The `Promise.all([...])` that has the promise as an element. */
  promiseAllOf(promise: Node): CallNode | undefined {
    const list = promise.parent!;
    const call = list.parent;
    if (list.type !== "ArrayExpression" || call?.type !== "CallExpression") return undefined;
    return this.builtInName(call) === "Promise.all" ? call : undefined;
  }

  /** The program takes the value for granted: it reads from it, measures it or sends it out, and never tests it. */
  isNeeded(node: Node): boolean {
    return remembered(this.#needed, node, () => {
      const parent = node.parent!;
      if (isDereferenced(node) || isMeasured(node) || this.isOutput(node)) return true;
      if (parent.type === "CallExpression") return THROWS_ON_UNDEFINED.test(this.builtInName(parent));
      return parent.type === "VariableDeclarator" && this.isVariableNeeded(parent.id);
    });
  }

  isVariableNeeded(declared: Node): boolean {
    return this.#holdsForReads(declared, (read) => this.isNeeded(read));
  }

  /** The value, or what is built from it, goes only to a tool or into the program's result. */
  isOutput(node: Node): boolean {
    return remembered(this.#output, node, () => {
      const parent = node.parent!;
      switch (parent.type) {
        case "Property":
          return parent.value === node && this.isOutput(parent.parent);
        case "ArrayExpression":
        case "TemplateLiteral":
          return this.isOutput(parent);
        case "BinaryExpression":
          return ARITHMETIC.has(parent.operator) && this.isOutput(parent);
        case "CallExpression":
          if (parent.arguments[0] === node && this.#semantics.callees.get(parent)?.kind === "tool")
            return true;
          return CONVERTS.test(this.builtInName(parent)) && this.isOutput(parent);
        case "VariableDeclarator":
          return this.#holdsForReads(parent.id, (read) => this.isOutput(read));
        case "AwaitExpression":
          return this.isOutput(parent);
        default:
          return this.#isReturned(node, (call) => this.isOutput(call));
      }
    });
  }

  /** Where a variable is read, unless it is ever given another value. */
  readsOf(declared: Node): readonly Node[] | undefined {
    const binding = this.#semantics.bindings.of(declared);
    return binding?.writes.length === 0 ? binding.reads : undefined;
  }

  /** Such as `JSON.parse`. It is empty for a function of the program's own. */
  builtInName({ callee }: Extract<Node, { type: "CallExpression" }>): string {
    const { bindings } = this.#semantics;
    const { base, keys } = bindings.accessPathOf(callee);
    const global = bindings.globalName(base);
    return global === undefined ? "" : [global, ...keys].join(".");
  }

  #holdsForReads(declared: Node, holds: (read: Node) => boolean): boolean {
    const reads = this.readsOf(declared) ?? [];
    return reads.every(holds) && reads.some((read) => this.alwaysRuns(read));
  }

  /** From the program, or from a function to its only call, of which `holds` is true. */
  #isReturned(node: Node, holds: (call: CallNode) => boolean): boolean {
    const parent = node.parent!;
    if (parent.type !== "ReturnStatement" && !(isFunction(parent) && parent.body === node)) return false;
    const fn = enclosingFunction(node)!;
    if (fn === this.#semantics.source.root) return true;
    const call = this.#soleCallOf(fn);
    return call !== undefined && holds(call);
  }

  #soleCallOf(fn: FunctionNode): CallNode | undefined {
    return fn.generator ? undefined : this.#semantics.bindings.soleCallOf(fn);
  }
}

/** A question that leads back to itself is answered with "no". */
function remembered(answers: Map<Node, boolean>, node: Node, answer: () => boolean): boolean {
  if (!answers.has(node)) answers.set(node, false).set(node, answer());
  return answers.get(node)!;
}
