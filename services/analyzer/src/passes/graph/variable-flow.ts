// Follows values through variables and aliases, to learn which nodes each one came from.
import type { Binding } from "../semantics/bindings.ts";
import { type DraftNode, SOURCES_MAX } from "./dag-builder.ts";

/** Objects that may be the same one, or hold one another. */
class AliasClass {
  /** The nodes behind the changes made to them. */
  changedBy: readonly DraftNode[] = [];
  /** The nodes that have read them since. */
  readers: DraftNode[] = [];
  #mergedInto: AliasClass | undefined;

  get root(): AliasClass {
    let root = this.#mergedInto;
    if (!root) return this;
    while (root.#mergedInto) root = root.#mergedInto;
    return (this.#mergedInto = root);
  }

  absorb(other: AliasClass): void {
    if (other === this) return;
    other.#mergedInto = this;
    this.changedBy = latest([...this.changedBy, ...other.changedBy]);
    this.readers = latest([...this.readers, ...other.readers]);
  }
}

/** Where a value came from: the nodes that made it, and the objects that it may share. */
export interface Flow {
  readonly nodes: readonly DraftNode[];
  readonly objects: readonly AliasClass[];
}

export const NO_FLOW: Flow = { nodes: [], objects: [] };

export function joinFlows(flows: readonly Flow[]): Flow {
  const real = flows.filter((flow) => flow !== NO_FLOW);
  if (real.length <= 1) return real[0] ?? NO_FLOW;
  return { nodes: real.flatMap((flow) => flow.nodes), objects: real.flatMap((flow) => flow.objects) };
}

function latest(nodes: readonly DraftNode[]): DraftNode[] {
  return [...new Set(nodes)].slice(-SOURCES_MAX);
}

export class VariableFlow {
  readonly #variables = new Map<Binding, { nodes: readonly DraftNode[]; object: AliasClass }>();

  read(binding: Binding): Flow {
    const { nodes, object } = this.#variables.get(binding) ?? this.#declare(binding);
    return { nodes: [...nodes, ...object.root.changedBy], objects: [object] };
  }

  /** An assignment that may not happen keeps the old sources beside the new. */
  assign(binding: Binding, flow: Flow, isCertain: boolean): void {
    const old = isCertain ? undefined : this.#variables.get(binding);
    const [first = new AliasClass(), ...others] = old ? [old.object, ...flow.objects] : flow.objects;
    for (const other of others) first.root.absorb(other.root);
    this.#variables.set(binding, { nodes: latest([...(old?.nodes ?? []), ...flow.nodes]), object: first });
  }

  noteReader(flow: Flow, node: DraftNode): void {
    for (const object of flow.objects) object.root.readers.push(node);
  }

  /** A node changes these objects. Gives the nodes that must have read them first. */
  changeBy(target: Flow, node: DraftNode): DraftNode[] {
    return target.objects.flatMap(({ root }) => {
      root.changedBy = latest([...root.changedBy.filter((earlier) => !target.nodes.includes(earlier)), node]);
      return root.readers.splice(0);
    });
  }

  /** A value is stored in these objects. */
  store(target: Flow, value: Flow): void {
    for (const { root } of target.objects) root.changedBy = latest([...root.changedBy, ...value.nodes]);
  }

  #declare(binding: Binding): { nodes: readonly DraftNode[]; object: AliasClass } {
    const variable = { nodes: [], object: new AliasClass() };
    this.#variables.set(binding, variable);
    return variable;
  }
}
