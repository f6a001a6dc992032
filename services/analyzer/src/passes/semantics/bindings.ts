// Which declaration each name means, and what a name that never changes stands for.
import {
  argumentNodes,
  calleeNode,
  type CallNode,
  enclosingFunction,
  type FunctionNode,
  isCall,
  isFunction,
  type Node,
  type ParsedSource,
  staticKey,
} from "@reprise/language/syntax";
import {
  analyze,
  type Reference,
  type Scope,
  type ScopeManager,
  type Variable,
} from "@typescript-eslint/scope-manager";

const ALIAS_HOPS_MAX = 32;

export interface Binding {
  readonly name: string;
  /** The identifier that declares it. A global has none. */
  readonly declaration: Node | undefined;
  readonly reads: readonly Node[];
  /** Assignments after the one that declares it. */
  readonly writes: readonly Node[];
}

/** An expression, with aliases followed, as property reads from something else. A computed key is `undefined`. */
export interface AccessPath {
  readonly base: Node;
  readonly keys: readonly (string | undefined)[];
}

export class Bindings {
  readonly #scopes: ScopeManager;
  readonly #byIdentifier = new Map<Node, Binding>();
  readonly #globals = new Map<string, Binding>();

  constructor({ program }: ParsedSource) {
    this.#scopes = analyze(program, { impliedStrict: true, lib: [], sourceType: "script" });
    for (const variable of this.#scopes.variables) this.#add(variable.name, variable.references, variable);
    const unresolved = Map.groupBy(this.#scopes.globalScope!.through, ({ identifier }) => identifier.name);
    for (const [name, references] of unresolved) this.#globals.set(name, this.#add(name, references));
  }

  of(identifier: Node): Binding | undefined {
    return this.#byIdentifier.get(identifier);
  }

  mentionsGlobal(name: string): boolean {
    return this.#globals.has(name);
  }

  /** The name of the global that an identifier means, unless the program assigns to it. */
  globalName(node: Node): string | undefined {
    const binding = this.of(node);
    return binding && this.#globals.get(binding.name) === binding && binding.writes.length === 0
      ? binding.name
      : undefined;
  }

  /** Whether code placed at `node` would reach this binding by its name. */
  isVisibleAt(binding: Binding, node: Node): boolean {
    let scope: Scope | null = null;
    for (let at: Node | undefined = node.parent; at && !scope; at = at.parent)
      scope = this.#scopes.acquire(at, true);
    while (scope && !scope.set.has(binding.name)) scope = scope.upper;
    return scope?.set.get(binding.name)?.identifiers[0] === binding.declaration;
  }

  /** The names that a function declares with `var`. */
  hoistedNames(fn: FunctionNode): string[] {
    const { variables } = this.#scopes.acquire(fn, true)!;
    const isVar = ({ defs }: Variable): boolean =>
      defs.some((def) => def.type === "Variable" && def.parent.kind === "var");
    return variables.filter(isVar).map(({ name }) => name);
  }

  accessPathOf(node: Node): AccessPath {
    let base = node;
    const keys: (string | undefined)[] = [];
    for (let hops = 0; hops < ALIAS_HOPS_MAX;) {
      if (base.type === "ChainExpression") base = base.expression;
      else if (base.type === "MemberExpression") {
        keys.unshift(this.keyOf(base.property, base.computed));
        base = base.object;
      } else {
        const next = this.#follow(base, keys);
        if (!next) break;
        base = next;
        hops++;
      }
    }
    return { base, keys };
  }

  /** A property's name, when it is spelled out or held by a constant. */
  keyOf(key: Node, computed: boolean): string | undefined {
    const value = computed && key.type === "Identifier" ? this.initializerOf(key) : undefined;
    return staticKey(value ?? key, computed);
  }

  /** The expression that gives a variable its only value. */
  initializerOf(identifier: Node): Node | undefined {
    const binding = this.of(identifier);
    const parent = binding?.writes.length === 0 ? binding.declaration?.parent : undefined;
    return (parent?.type === "VariableDeclarator" && parent.init) || undefined;
  }

  functionOf(node: Node): FunctionNode | undefined {
    const { base, keys } = this.accessPathOf(node);
    return keys.length === 0 && isFunction(base) ? base : undefined;
  }

  /** The one call of a function that the program uses in no other way. */
  soleCallOf(fn: FunctionNode): CallNode | undefined {
    const isNamed = fn.parent.type === "VariableDeclarator" || fn.type === "FunctionDeclaration";
    if (fn.type === "FunctionExpression" && fn.id && this.of(fn.id)?.reads.length) return undefined;
    const name = fn.parent.type === "VariableDeclarator" ? fn.parent.id : fn.id;
    const binding = isNamed && name ? this.of(name) : undefined;
    if (isNamed && (binding?.reads.length !== 1 || binding.writes.length > 0)) return undefined;
    const use = binding?.reads[0] ?? fn;
    const call = use.parent!;
    return isCall(call) && calleeNode(call) === use && enclosingFunction(call) !== fn ? call : undefined;
  }

  /** One step from a name to its value, or from an object literal to a property. It adjusts `keys` to match. */
  #follow(node: Node, keys: (string | undefined)[]): Node | undefined {
    if (node.type === "ObjectExpression" && keys[0] !== undefined) {
      const property = node.properties.findLast(
        (one) => one.type !== "Property" || (staticKey(one.key, one.computed) ?? keys[0]) === keys[0],
      );
      if (property?.type !== "Property" || property.kind !== "init" || property.computed) return undefined;
      keys.shift();
      return property.value;
    }
    const binding = this.of(node);
    if (!binding?.declaration || binding.writes.length > 0) return undefined;
    const taken: (string | undefined)[] = [];
    let target = binding.declaration;
    while (target.parent?.type === "Property") {
      taken.unshift(staticKey(target.parent.key, target.parent.computed));
      target = target.parent.parent;
    }
    const value = this.#valueBoundTo(target);
    if (value) keys.unshift(...taken);
    return value;
  }

  #valueBoundTo(target: Node): Node | undefined {
    const owner = target.parent!;
    if (owner.type === "VariableDeclarator") return owner.init ?? undefined;
    if (owner.type === "ClassDeclaration") return owner;
    if (!isFunction(owner)) return undefined;
    if (owner.id === target) return owner;
    const call = this.soleCallOf(owner);
    const values = call?.type === "CallExpression" ? argumentNodes(call) : [];
    if (values.some(({ type }) => type === "SpreadElement")) return undefined;
    return values[(owner.params as readonly Node[]).indexOf(target)];
  }

  #add(name: string, references: readonly Reference[], variable?: Variable): Binding {
    const [declaration, ...repeats] = variable?.identifiers ?? [];
    const identifiers = (keep: (reference: Reference) => boolean): Node[] =>
      references.filter(keep).map(({ identifier }) => identifier);
    const binding: Binding = {
      name,
      declaration,
      reads: identifiers((reference) => reference.isRead()),
      writes: [
        ...repeats,
        ...identifiers((reference) => reference.isWrite() && reference.identifier !== declaration),
      ],
    };
    // A class's name is declared twice, outside the class and inside it. The outer one comes first.
    for (const node of [...(variable?.identifiers ?? []), ...identifiers(() => true)]) {
      if (!this.#byIdentifier.has(node)) this.#byIdentifier.set(node, binding);
    }
    return binding;
  }
}
