// Follows one call's promise, and then its result, through `await`, constants, fields and destructuring.
import { ITERATOR } from "@reprise/contracts";
import type { CallNode, Node, NodeOf } from "@reprise/language/syntax";
import type { Bindings } from "../semantics/bindings.ts";
import type { Certainty } from "./certainty.ts";
import { itemReads, type Read, type Traversal, traversalOf } from "./item-reads.ts";

type Path = readonly string[];

export interface ResultFlow {
  /** Fields that every run takes for granted, and that the program cannot have added itself. */
  readonly reads: Read[];
  /** The same for the items of a list, if it has any. */
  readonly itemReads: Read[];
  /** Where the promise is used as if it were the result. */
  readonly unawaited: { readonly node: Node; readonly isCertain: boolean }[];
}

/** In a path, whichever field or item. */
const ANY = "*";
const PATH_LENGTH_MAX = 16;
/** These only look at a value. */
const INSPECTING: ReadonlySet<string> = new Set([
  "BinaryExpression",
  "ExpressionStatement",
  "IfStatement",
  "TemplateLiteral",
  "UnaryExpression",
]);

function isAssigned(member: Node): boolean {
  const parent = member.parent!;
  if (parent.type === "Property") return parent.parent.type === "ObjectPattern";
  if (parent.type === "BinaryExpression" || parent.type === "LogicalExpression") return false;
  if ("left" in parent) return parent.left === member;
  return ["ArrayPattern", "RestElement", "UpdateExpression"].includes(parent.type);
}

class Follower {
  readonly #bindings: Bindings;
  readonly #certainty: Certainty;
  readonly #flow: ResultFlow = { reads: [], itemReads: [], unawaited: [] };
  readonly #traversals: Traversal[] = [];
  /** The parts of the result that are assigned to, or handed to code which might do that. */
  readonly #changeable = new Set<string>();
  /** `var a = b, b = a` would otherwise be followed for ever. */
  readonly #followed = new Set<Node>();

  constructor(bindings: Bindings, certainty: Certainty) {
    this.#bindings = bindings;
    this.#certainty = certainty;
  }

  run(call: CallNode): ResultFlow {
    this.#promise(call);
    const traversals = this.#traversals.filter(({ path }) => !this.#mayBeReplaced(path));
    return {
      ...this.#flow,
      reads: this.#flow.reads.filter(({ path }) => !this.#mayBeAdded(path)),
      itemReads: itemReads(traversals, this.#bindings, this.#certainty),
    };
  }

  #promise(node: Node): void {
    const parent = node.parent!;
    if (parent.type === "AwaitExpression") return this.#value(parent, []);
    if (parent.type === "VariableDeclarator" && parent.id.type === "Identifier")
      return this.#variable(parent.id, [], (read) => this.#promise(read));
    const target = this.#targetInPromiseAll(node);
    if (target) return this.#bind(target, []);
    this.#mayChange([]);
    const { isMistaken, isNeeded } = this.#useOfPromise(node);
    if (isMistaken)
      this.#flow.unawaited.push({ node, isCertain: isNeeded && this.#certainty.alwaysRuns(node) });
  }

  #useOfPromise(node: Node): { isMistaken: boolean; isNeeded: boolean } {
    const parent = node.parent!;
    const certainty = this.#certainty;
    const isLacking = (key: string | undefined): boolean => key !== undefined && !(key in Promise.prototype);
    if (parent.type === "MemberExpression" && parent.object === node && !isAssigned(parent)) {
      const isMistaken = isLacking(this.#bindings.keyOf(parent.property, parent.computed));
      return { isMistaken, isNeeded: certainty.isNeeded(parent) && this.#isOnlyRead(node) };
    }
    if (parent.type === "VariableDeclarator" && parent.id.type === "ObjectPattern") {
      const fields = parent.id.properties.filter(
        (one) => one.type === "Property" && isLacking(this.#bindings.keyOf(one.key, one.computed)),
      );
      const isNeeded = fields.some(({ value }) => this.#isTargetNeeded(value!)) && this.#isOnlyRead(node);
      return { isMistaken: fields.length > 0, isNeeded };
    }
    const isIterated = parent.type === "ForOfStatement" || parent.type === "VariableDeclarator";
    const isEmbedded = ["Property", "TemplateLiteral", "BinaryExpression"].includes(parent.type);
    const isMistaken = isIterated || (isEmbedded && certainty.isOutput(node));
    return { isMistaken, isNeeded: true };
  }

  /** A program can label a promise, as in `pending.id = 1`, and read the label later. */
  #isOnlyRead(promise: Node): boolean {
    return (this.#certainty.readsOf(promise) ?? []).every(
      ({ parent }) =>
        (parent!.type === "MemberExpression" && !isAssigned(parent!)) ||
        (parent!.type === "VariableDeclarator" && parent!.id.type !== "Identifier"),
    );
  }

  /** `b`, for the second promise of `const [a, b] = await Promise.all([..., ...])`. */
  #targetInPromiseAll(promise: Node): Node | undefined {
    const awaiting = this.#certainty.promiseAllOf(promise)?.parent;
    const declarator = awaiting?.type === "AwaitExpression" ? awaiting.parent : undefined;
    if (declarator?.type !== "VariableDeclarator" || declarator.id.type !== "ArrayPattern") return undefined;
    const elements: readonly (Node | null)[] = (promise.parent as NodeOf<"ArrayExpression">).elements;
    if (elements.some((one) => one?.type === "SpreadElement")) return undefined;
    return declarator.id.elements[elements.indexOf(promise)] ?? undefined;
  }

  #value(node: Node, path: Path): void {
    if (path.length >= PATH_LENGTH_MAX) return;
    const parent = node.parent!;
    const traversal = traversalOf(node, this.#bindings);
    if (traversal) this.#traversals.push({ ...traversal, path });
    if (parent.type === "MemberExpression" && parent.object === node) return this.#member(parent, path);
    if (parent.type === "VariableDeclarator") return this.#bind(parent.id, path);
    if (parent.type === "ForOfStatement") return this.#iterate(node, path);
    const isLogged =
      parent.type === "CallExpression" && this.#certainty.builtInName(parent).startsWith("console.");
    const isTagged = parent.parent?.type === "TaggedTemplateExpression";
    const isInspected = isLogged || (INSPECTING.has(parent.type) && !isTagged);
    if (!isInspected && !this.#certainty.isOutput(node)) this.#mayChange(path);
  }

  #member(member: NodeOf<"MemberExpression">, path: Path): void {
    if (isAssigned(member)) return this.#mayChange(path);
    const key = this.#bindings.keyOf(member.property, member.computed);
    const isMethod = member.parent.type === "CallExpression" && member.parent.callee === member;
    if (key === undefined || isMethod) this.#mayChange([...path, ANY]);
    if (key === undefined) return;
    if (this.#certainty.isNeeded(member)) this.#read(member.property, [...path, key]);
    this.#value(member, [...path, key]);
  }

  #bind(target: Node, path: Path): void {
    if (path.length >= PATH_LENGTH_MAX) return;
    if (target.type === "Identifier") return this.#variable(target, path, (read) => this.#value(read, path));
    if (target.type === "ArrayPattern") return this.#iterate(target, path);
    if (target.type !== "ObjectPattern") return this.#mayChange(path);
    for (const property of target.properties) {
      const key =
        property.type === "Property" ? this.#bindings.keyOf(property.key, property.computed) : undefined;
      if (property.type !== "Property" || key === undefined) this.#mayChange([...path, ANY]);
      else {
        if (this.#isTargetNeeded(property.value)) this.#read(property.key, [...path, key]);
        this.#bind(property.value, [...path, key]);
      }
    }
  }

  #iterate(node: Node, path: Path): void {
    this.#read(node, [...path, ITERATOR]);
    this.#mayChange([...path, ANY]);
  }

  #variable(declared: Node, path: Path, follow: (read: Node) => void): void {
    const reads = this.#certainty.readsOf(declared);
    if (!reads || this.#followed.has(declared)) return this.#mayChange(path);
    this.#followed.add(declared);
    for (const read of reads) follow(read);
  }

  #isTargetNeeded(target: Node): boolean {
    if (target.type === "Identifier") return this.#certainty.isVariableNeeded(target);
    return target.type === "ObjectPattern" || target.type === "ArrayPattern";
  }

  #read(node: Node, path: Path): void {
    if (this.#certainty.alwaysRuns(node)) this.#flow.reads.push({ node, path });
  }

  #mayChange(path: Path): void {
    this.#changeable.add(JSON.stringify(path));
  }

  #mayBeReplaced(path: Path): boolean {
    return this.#mayBeAdded(path) || this.#changeable.has(JSON.stringify(path));
  }

  #mayBeAdded(path: Path): boolean {
    const owners = path.map((_key, length) => path.slice(0, length));
    const spellings = owners.flatMap((owner) => (owner.length > 0 ? [owner, owner.with(-1, ANY)] : [owner]));
    return spellings.some((owner) => this.#changeable.has(JSON.stringify(owner)));
  }
}

export function followResult(call: CallNode, bindings: Bindings, certainty: Certainty): ResultFlow {
  return new Follower(bindings, certainty).run(call);
}
