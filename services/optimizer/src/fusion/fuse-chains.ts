import { canFuse, fuse, type TaskGraph } from "./task-graph.ts";

/**
 * Joins each task with the one that follows it alone. That one needs nothing that the first does not, so no path can
 * leave the pair and come back, and the graph stays acyclic.
 */
export function fuseChains(graph: TaskGraph, sizeMax: number): void {
  for (const task of graph.nodes()) {
    if (!graph.hasNode(task) || !graph.getNodeAttribute(task, "isFusable")) continue;
    for (let next = soleFollower(graph, task); next; next = soleFollower(graph, task)) {
      const [head, tail] = [graph.getNodeAttributes(task), graph.getNodeAttributes(next)];
      if (tail.fusionPattern === "fork-join" || !canFuse(head, tail, sizeMax)) break;
      fuse(graph, task, next, { fusionPattern: head.fusionPattern ?? "sequential" });
    }
  }
}

/** With two such followers the task is a fork, and they are siblings. */
function soleFollower(graph: TaskGraph, task: string): string | undefined {
  const followers = graph.filterOutNeighbors(
    task,
    (next, { isFusable }) =>
      isFusable && graph.everyInNeighbor(next, (need) => need === task || graph.hasEdge(need, task)),
  );
  return followers.length === 1 ? followers[0] : undefined;
}
