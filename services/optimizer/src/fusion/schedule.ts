// Lays the fused tasks out in layers, and names them.
import type { Analysis, PhysicalPlan, PhysicalTask, RunOptions } from "@reprise/contracts";
import { topologicalGenerations } from "graphology-dag";
import type { TaskGraph } from "./task-graph.ts";

export interface Schedule {
  readonly physical: PhysicalPlan;
  /** For each unit, the index of its task. */
  readonly taskIndexes: readonly number[];
}

/** A program with no operation at all is still one task. */
const EMPTY_TASK: PhysicalTask = { id: "t1", kind: "code", dependsOn: [], fusedFrom: [], logicalTools: [] };

export function schedule(
  graph: TaskGraph,
  analysis: Analysis,
  { parallel }: Pick<RunOptions, "parallel">,
): Schedule {
  const { units, logical, body } = analysis;
  if (units.length === 0 && body.kind === "program") {
    return { physical: { tasks: [EMPTY_TASK], layers: [[EMPTY_TASK.id]], taskOf: {} }, taskIndexes: [] };
  }
  const firstUnit = (key: string): number => graph.getNodeAttribute(key, "units")[0]!;
  const layers = topologicalGenerations(graph).map((layer) =>
    layer.sort((a, b) => firstUnit(a) - firstUnit(b)),
  );
  const places = new Map(layers.flat().map((key, index) => [key, index]));
  // In a task list a task is named after its first step, so the name survives a new plan version.
  const idOf = (key: string): string =>
    body.kind === "steps" ? units[firstUnit(key)]!.nodes[0]! : `t${places.get(key)! + 1}`;
  const tools = new Map(logical.nodes.map(({ id, tool }) => [id, tool]));
  const taskIndexes: number[] = [];
  const taskOf: [string, string][] = [];

  const tasks = Array.from(places, ([key, index]): PhysicalTask => {
    const { kind, fusionPattern, branchCount, units: members } = graph.getNodeAttributes(key);
    const held = members.toSorted((a, b) => a - b).map((unit) => units[unit]!);
    const fusedFrom = held.flatMap(({ nodes }) => nodes);
    const keptInOrder =
      held[0]!.keptInOrder ?? (parallel || kind === "code" ? undefined : "the run has parallel: false");
    for (const unit of members) taskIndexes[unit] = index;
    for (const node of held.flatMap(({ nodes, nested }) => [...nodes, ...nested]))
      taskOf.push([node, idOf(key)]);
    return {
      id: idOf(key),
      kind,
      dependsOn: graph
        .inNeighbors(key)
        .sort((a, b) => places.get(a)! - places.get(b)!)
        .map(idOf),
      fusedFrom,
      logicalTools: fusedFrom.map((node) => tools.get(node)!),
      ...(fusionPattern && { fusionPattern }),
      ...(branchCount && { branchCount }),
      ...(keptInOrder && { keptInOrder }),
    };
  });
  const physical = {
    tasks,
    layers: layers.map((layer) => layer.map(idOf)),
    taskOf: Object.fromEntries(taskOf),
  };
  return { physical, taskIndexes };
}
