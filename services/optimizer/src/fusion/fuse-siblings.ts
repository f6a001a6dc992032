import { canFuse, fuse, type TaskGraph } from "./task-graph.ts";

/** Joins pure tasks that have the same dependencies. They lie at one depth, so the graph stays acyclic. */
export function fuseSiblings(graph: TaskGraph, sizeMax: number): void {
  const candidates = graph.filterNodes((_task, { isFusable }) => isFusable);
  const families = Map.groupBy(candidates, (task) => {
    const { awaitedBy, permissionSet } = graph.getNodeAttributes(task);
    return JSON.stringify([graph.inNeighbors(task).sort(), awaitedBy, permissionSet]);
  });
  for (const [first, ...others] of families.values()) {
    let kept = first!;
    for (const sibling of others) {
      const task = graph.getNodeAttributes(kept);
      if (canFuse(task, graph.getNodeAttributes(sibling), sizeMax)) {
        fuse(graph, kept, sibling, { fusionPattern: "fork-join", branchCount: (task.branchCount ?? 1) + 1 });
      } else kept = sibling;
    }
  }
}
