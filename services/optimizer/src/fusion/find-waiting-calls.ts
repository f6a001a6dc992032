import type { TaskGraph } from "./task-graph.ts";

/** A task that more calls wait for is fused with nothing, which keeps this pass linear. */
const WAITING_CALLS_MAX = 32;

/** Notes for each task the first calls that cannot start without it. */
export function findWaitingCalls(graph: TaskGraph): void {
  const waiting = new Map<string, readonly string[] | "many">();
  for (const task of graph.nodes().reverse()) {
    if (graph.getNodeAttribute(task, "kind") !== "code") continue;
    const lists = graph.mapOutNeighbors(task, (next) => waiting.get(next) ?? [next]);
    const calls = [...new Set(lists.flat())];
    const first =
      lists.includes("many") || calls.length > WAITING_CALLS_MAX
        ? "many"
        : calls.filter((call) => !calls.some((other) => graph.hasEdge(other, call))).sort();
    waiting.set(task, first);
    graph.setNodeAttribute(task, "awaitedBy", first === "many" ? `many after ${task}` : first.join());
  }
}
