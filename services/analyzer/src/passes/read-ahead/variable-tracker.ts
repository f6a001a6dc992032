// What each variable holds as a block goes on, and which objects it changes on the way.
import type { EarlyStep } from "@reprise/contracts";
import type { Node } from "@reprise/language/syntax";
import type { Binding } from "../semantics/bindings.ts";
import { type Change, isDeclaredIn } from "../semantics/effects.ts";
import { isFresh, rootOf } from "../semantics/freshness.ts";
import type { Semantics } from "../semantics/semantics.ts";
import type { EarlyExpression, HintSite } from "./early-expression.ts";
import { destructure, translate, type TranslationScope } from "./translate.ts";

interface Definition {
  readonly at: number;
  readonly value: EarlyExpression | undefined;
  /** Whether it holds an object made at that time, or part of one, which no older variable can reach. */
  readonly isNew: boolean;
  /** Whether a later value may hold the object too. */
  isShared: boolean;
  /** When each property last changed. The key `undefined` stands for all of them. */
  readonly changedAt: Map<string | undefined, number>;
  lastChangedAt: number;
}

/** A change that the program is going to make. The sandbox works out nothing early from what it touches. */
export interface UpcomingChange {
  from(site: HintSite): EarlyStep | undefined;
}

export class VariableTracker implements TranslationScope {
  readonly semantics: Semantics;
  readonly depth = 0;
  readonly changes: UpcomingChange[] = [];
  /** What happened at each time. */
  readonly events: Node[] = [];
  /** Until then, some object that could not be named may have changed. */
  unsettledUntil = 0;
  readonly #definitions = new Map<Binding, Definition>();
  #slots = 0;

  constructor(semantics: Semantics, start: Node) {
    this.semantics = semantics;
    this.events.push(start);
  }

  tick(event: Node): number {
    return this.events.push(event) - 1;
  }

  newSlot(): number {
    return this.#slots++;
  }

  valueOf(binding: Binding, key?: string): EarlyExpression {
    const definition = this.#definitionOf(binding);
    const { changedAt, lastChangedAt } = definition;
    if (key === undefined) definition.isShared = true;
    const changed =
      key === undefined ? lastChangedAt : Math.max(changedAt.get(key) ?? 0, changedAt.get(undefined) ?? 0);
    const held = this.#held(binding, definition);
    return { ...held, readyAt: Math.max(held.readyAt, changed, this.unsettledUntil) };
  }

  /** Gives the targets that are properties, for the caller to treat as changes. */
  assign(pattern: Node, value: EarlyExpression | undefined, source?: Node): Node[] {
    const parts: [Node, EarlyExpression | undefined][] = [];
    destructure(pattern, value, this, (target, part) => parts.push([target, part]));
    const isNew = source !== undefined && this.#isNew(source, pattern.type === "Identifier");
    for (const [target, part] of parts) {
      const binding = this.semantics.bindings.of(target);
      if (binding) this.define(binding, target, part, isNew);
    }
    return parts.map(([target]) => target).filter(({ type }) => type === "MemberExpression");
  }

  define(binding: Binding, event: Node, value?: EarlyExpression, isNew = false): void {
    this.#definitions.set(binding, definitionAt(this.tick(event), value, isNew));
  }

  /** Notes the change against its own variable only. */
  touch({ target, key }: Change): void {
    const root = rootOf(target);
    const binding = this.semantics.bindings.of(root);
    if (!binding) return;
    const { parent } = root;
    const isDirect = parent?.type === "MemberExpression" && parent.parent.type !== "CallExpression";
    const firstKey = isDirect ? this.semantics.bindings.keyOf(parent.property, parent.computed) : undefined;
    const definition = this.#definitionOf(binding);
    definition.lastChangedAt = this.tick(target);
    definition.changedAt.set(root === target ? key : firstKey, definition.lastChangedAt);
  }

  /** `within` is code that is passed over whole, so its own variables are unknown here. */
  change(change: Change, within?: Node): void {
    const { target, key } = change;
    const root = rootOf(target);
    const binding = this.semantics.bindings.of(root);
    if (!binding || isDeclaredIn(binding, within) || !this.#isKnown(binding)) {
      this.unsettledUntil = this.tick(target);
      return;
    }
    const definition = this.#definitionOf(binding);
    const { at, value, isNew, isShared } = definition;
    // Before its definition, the object can be named only if the variable is a plain path to it.
    const isPath = value !== undefined && !value.allocates;
    const isHarmless = isNew && !(isShared && value?.allocates);
    if (!isHarmless) this.unsettledUntil = Math.max(this.unsettledUntil, isPath ? value.readyAt : at);
    const held = this.#held(binding, definition);
    const exact = root === target ? held : translate(target, this);
    this.touch(change);
    this.changes.push({
      from(site) {
        if (held.readyAt >= site.time || (at > site.time && !isPath)) return undefined;
        const precise = exact && exact.readyAt < site.time ? exact.from(site) : undefined;
        if (precise)
          return { kind: "change", target: precise, deep: false, ...(key !== undefined && { key }) };
        const whole = held.from(site);
        return whole && { kind: "change", target: whole, deep: true };
      },
    });
  }

  /** A variable of this block or one around it, as against a global or a callback's parameter. */
  #isKnown(binding: Binding): boolean {
    if (!binding.declaration) return binding.name === "args";
    return (
      this.#definitionOf(binding).at > 0 || this.semantics.bindings.isVisibleAt(binding, this.events[0]!)
    );
  }

  #isNew(source: Node, isWhole: boolean): boolean {
    const root = rootOf(source);
    if (isFresh(source, this.semantics.callees) && isWhole) return true;
    // A tool's result is new all the way down.
    if (root.type === "AwaitExpression") return isFresh(root, this.semantics.callees);
    const binding = this.semantics.bindings.of(root);
    const definition = binding && this.#definitions.get(binding);
    return source.type === "MemberExpression" && definition?.isNew === true && !definition.value;
  }

  #held(binding: Binding, { at, value }: Definition): EarlyExpression {
    const { bindings } = this.semantics;
    return {
      readyAt: value?.readyAt ?? at,
      terms: value?.terms ?? 1,
      allocates: value?.allocates ?? false,
      from(site) {
        if (at > site.time) return value?.from(site);
        return bindings.isVisibleAt(binding, site.node)
          ? { kind: "variable", name: binding.name }
          : undefined;
      },
    };
  }

  #definitionOf(binding: Binding): Definition {
    if (!this.#definitions.has(binding)) this.#definitions.set(binding, definitionAt(0));
    return this.#definitions.get(binding)!;
  }
}

function definitionAt(at: number, value?: EarlyExpression, isNew = false): Definition {
  return { at, value, isNew, isShared: false, changedAt: new Map(), lastChangedAt: 0 };
}
