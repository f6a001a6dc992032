import type { Analysis, ListedTask } from "@reprise/contracts";
import { DirectedGraph } from "graphology";
import { hasCycle, topologicalSort } from "graphology-dag";
import { bySourcePosition, inLogicalOrder } from "../passes/graph/logical-order.ts";
import { NODES_MAX } from "../passes/graph/one-region.ts";
import type { ToolDirectory } from "../passes/semantics/tool-directory.ts";
import { type AnalyzedTask, analyzeTask } from "./analyze-task.ts";
import { inTask, taskListError } from "./task-errors.ts";

export function analyzeTaskList(
  tasks: readonly ListedTask[],
  directory: ToolDirectory,
  nestingDepthMax: number,
): Omit<Analysis, "program"> {
  const ids = new Set<string>();
  for (const { id } of tasks) {
    if (ids.has(id)) throw taskListError(`Two tasks have the id "${id}".`, id);
    ids.add(id);
  }
  let separator = "#";
  while (tasks.some(({ id }) => id.includes(separator))) separator += "#";

  const context = { ids, directory, nestingDepthMax, separator };
  const analyzeAll = (nodesMax: number): AnalyzedTask[] =>
    tasks.map((task) => inTask(task.id, () => analyzeTask(task, { ...context, nodesMax })));
  const whole = analyzeAll(NODES_MAX);
  const nodesInCode = whole.reduce((sum, { unit }) => sum + unit.nested.length, 0);
  const listed = nodesInCode > NODES_MAX ? analyzeAll(Math.ceil(NODES_MAX / tasks.length)) : whole;
  const ordered = inDependencyOrder(listed);
  const unitIndexes = new Map(ordered.map((task, index) => [task, index]));
  const places = new Map(listed.flatMap(({ nodes }, place) => nodes.map(({ id }) => [id, place] as const)));
  return {
    logical: inLogicalOrder(
      ordered.flatMap(({ nodes }) => nodes),
      listed.flatMap(({ edges }) => edges),
      (a, b) => places.get(a.id)! - places.get(b.id)! || bySourcePosition(a, b),
    ),
    units: ordered.map(({ unit }) => unit),
    body: {
      kind: "steps",
      steps: listed.map((task) => {
        const { run } = task.step;
        const probes = run.probes.map((probe) => ({
          ...probe,
          enters: probe.enters.map(() => unitIndexes.get(task)!),
        }));
        return { ...task.step, run: { ...run, probes } };
      }),
    },
  };
}

function inDependencyOrder(tasks: readonly AnalyzedTask[]): AnalyzedTask[] {
  // Keyed by place, since graphology keeps neighbours in plain objects and an id can be any text.
  const places = new Map(tasks.map(({ step }, place) => [step.id, String(place)]));
  const graph = new DirectedGraph();
  for (const place of places.values()) graph.addNode(place);
  for (const { step } of tasks) {
    for (const other of step.dependsOn) graph.addEdge(places.get(other), places.get(step.id));
  }
  if (!hasCycle(graph)) return topologicalSort(graph).map((place) => tasks[Number(place)]!);
  const cycle = findCycle(graph).map((place) => tasks[Number(place)]!.step.id);
  const names = cycle.map((id) => `"${id}"`);
  throw taskListError(`The tasks form a cycle: ${names.join(" needs ")}.`, cycle[0]);
}

/** Takes away every task that could run. Each of the rest needs another of them, so following needs comes round. */
function findCycle(graph: DirectedGraph): string[] {
  const free = graph.filterNodes((node) => graph.inDegree(node) === 0);
  for (const node of free) {
    const dependents = graph.outNeighbors(node);
    graph.dropNode(node);
    for (const dependent of dependents) if (graph.inDegree(dependent) === 0) free.push(dependent);
  }
  const path = new Set<string>();
  let node = graph.nodes()[0]!;
  for (; !path.has(node); node = graph.inNeighbors(node)[0]!) path.add(node);
  const visited = [...path];
  return [...visited.slice(visited.indexOf(node)), node];
}
