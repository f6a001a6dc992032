// The graph that fusion works on. It starts with a task for each unit, and each fusion contracts two tasks into one.
import type { Analysis, PhysicalTask, Unit } from "@reprise/contracts";
import { DirectedGraph } from "graphology";

export interface DraftTask {
  /** Indexes into the analysis's units. */
  readonly units: readonly number[];
  readonly kind: Unit["kind"];
  /** How many executable nodes it has. */
  readonly size: number;
  readonly isFusable: boolean;
  readonly permissionSet: Unit["permissionSet"];
  /** Equal for two tasks only if the same calls wait for both. */
  readonly awaitedBy?: string;
  readonly fusionPattern?: PhysicalTask["fusionPattern"];
  readonly branchCount?: number;
}

/** `nodes()` starts in dependency order. */
export type TaskGraph = DirectedGraph<DraftTask>;

export function buildTaskGraph({ units, logical }: Analysis): TaskGraph {
  const graph: TaskGraph = new DirectedGraph({ allowSelfLoops: false });
  const taskOf = new Map<string, string>();
  for (const [index, { kind, nodes, nested, pure, permissionSet }] of units.entries()) {
    const isFusable = pure && kind === "code";
    const key = graph.addNode(`u${index}`, {
      units: [index],
      kind,
      size: nodes.length,
      isFusable,
      permissionSet,
    });
    for (const id of [...nodes, ...nested]) taskOf.set(id, key);
  }
  for (const edge of logical.edges) {
    const [from, to] = [taskOf.get(edge.from), taskOf.get(edge.to)];
    if (from !== to) graph.mergeEdge(from, to);
  }
  return graph;
}

/** Fusing must not make a call wait for work that it does not need, nor mix permissions. */
export function canFuse(a: DraftTask, b: DraftTask, sizeMax: number): boolean {
  const areAlike = a.permissionSet === b.permissionSet && a.awaitedBy === b.awaitedBy;
  return a.isFusable && b.isFusable && areAlike && a.size + b.size <= sizeMax;
}

export function fuse(graph: TaskGraph, kept: string, absorbed: string, shape: Partial<DraftTask>): void {
  const [a, b] = [graph.getNodeAttributes(kept), graph.getNodeAttributes(absorbed)];
  graph.mergeNodeAttributes(kept, { units: [...a.units, ...b.units], size: a.size + b.size, ...shape });
  // Both kinds of fusion absorb only a task whose other needs the kept one has already.
  for (const next of graph.outNeighbors(absorbed)) graph.mergeEdge(kept, next);
  graph.dropNode(absorbed);
}
