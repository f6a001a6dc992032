// Collects nodes in the order in which a program evaluates them, so every edge leads from an earlier to a later one.
import type { LogicalEdge, LogicalNode } from "@reprise/contracts";
import type { Node } from "@reprise/language/syntax";
import { DirectedGraph } from "graphology";

/** Bounds the edges that one variable or one barrier can cause, which keeps the graph's size linear. */
export const SOURCES_MAX = 64;

export interface DraftNode extends Omit<LogicalNode, "range"> {
  readonly index: number;
  readonly syntax: Node;
  readonly unit: DraftUnit;
}

export interface DraftUnit {
  readonly nodes: DraftNode[];
  /** Where control passes into it. Code that no call in sight runs, such as a method, has no such place. */
  readonly entry: Node | undefined;
  pure: boolean;
}

type DraftGraph = DirectedGraph<{ node: DraftNode }, { kind: LogicalEdge["kind"] }>;

/** A node that whatever follows must wait for. */
interface Fence {
  readonly node: DraftNode;
  readonly kind: "order" | "condition";
}

export class DagBuilder {
  readonly graph: DraftGraph = new DirectedGraph({ allowSelfLoops: false });
  readonly nodes: DraftNode[] = [];
  fences: readonly Fence[] = [];
  readonly #idPrefix: string;
  /** Nodes that no barrier waits for yet. */
  #unfenced: DraftNode[] = [];

  constructor(idPrefix: string) {
    this.#idPrefix = idPrefix;
  }

  add(fields: Omit<DraftNode, "id" | "index">, inputs: readonly DraftNode[]): DraftNode {
    const index = this.nodes.length;
    const node = { ...fields, id: `${this.#idPrefix}${index + 1}`, index };
    this.nodes.push(node);
    node.unit.nodes.push(node);
    this.graph.addNode(node.id, { node });
    for (const input of inputs) this.link(input, node, "data");
    for (const fence of this.fences) {
      if (!inputs.some((input) => input.index > fence.node.index)) this.link(fence.node, node, fence.kind);
    }
    if (node.executable) this.#unfenced.push(node);
    return node;
  }

  link(from: DraftNode, to: DraftNode, kind: LogicalEdge["kind"]): void {
    if (from.index >= to.index) return;
    if (!this.graph.hasEdge(from.id, to.id)) this.graph.addEdge(from.id, to.id, { kind });
    else if (kind === "condition") this.graph.setEdgeAttribute(from.id, to.id, "kind", kind);
  }

  /** Puts a node after all that came before it in its branch, and before all that follows. */
  fence(node: DraftNode, kind: Fence["kind"]): void {
    for (const earlier of this.#unfenced) {
      const isAwaited = this.graph.someOutNeighbor(earlier.id, (_id, next) => next.node.executable);
      if (!isAwaited) this.link(earlier, node, "order");
    }
    this.#unfenced = [];
    this.fences = [{ node, kind }];
  }

  /** Adds the nodes of branches that `decision` chooses between. None of them waits for another. */
  branches(decision: DraftNode | undefined, lowerings: readonly (() => void)[]): void {
    const before = this.fences;
    const unfenced = this.#unfenced;
    const start: readonly Fence[] = decision ? [{ node: decision, kind: "condition" }] : before;
    const raised: Fence[] = [];
    for (const lower of lowerings) {
      [this.fences, this.#unfenced] = [start, []];
      lower();
      if (this.fences !== start) raised.push(...this.fences);
      for (const node of this.#unfenced) unfenced.push(node);
    }
    this.#unfenced = unfenced;
    this.fences = raised.length > 0 ? raised.slice(-SOURCES_MAX) : before;
  }
}
