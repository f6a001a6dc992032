import type { LogicalDag, LogicalEdge, LogicalNode } from "@reprise/contracts";

/**
 * Sorts by depth, then by `compare`. Every edge must lead from an earlier node to a later one, which lets one pass
 * find the depths.
 */
export function inLogicalOrder(
  nodes: readonly LogicalNode[],
  edges: LogicalEdge[],
  compare: (a: LogicalNode, b: LogicalNode) => number,
): LogicalDag {
  const incoming = Map.groupBy(edges, ({ to }) => to);
  const depths = new Map<string, number>();
  const executable = new Set(nodes.filter((node) => node.executable).map(({ id }) => id));
  for (const node of nodes) {
    // A callback runs as part of its operation, so it does not make what follows any deeper.
    const sources = (incoming.get(node.id) ?? []).filter(
      ({ from }) => !node.executable || executable.has(from),
    );
    depths.set(
      node.id,
      sources.reduce((depth, { from }) => Math.max(depth, depths.get(from)! + 1), 0),
    );
  }
  return { nodes: nodes.toSorted((a, b) => depths.get(a.id)! - depths.get(b.id)! || compare(a, b)), edges };
}

export function bySourcePosition(a: LogicalNode, b: LogicalNode): number {
  if (!a.range || !b.range) return 0;
  return a.range.start.line - b.range.start.line || a.range.start.column - b.range.start.column;
}
