import type { LogicalDag, LogicalNode, PhysicalTask } from "@reprise/contracts";

/** A chain is one branch with no join. */
export interface FusedShape {
  readonly branches: readonly (readonly LogicalNode[])[];
  /** What follows more than one branch. */
  readonly join: readonly LogicalNode[];
}

/** For each of a task's nodes, those that it follows, also by way of nodes in callbacks. */
function needsWithin(
  members: ReadonlySet<string>,
  logical: LogicalDag,
  isInTask: (node: string) => boolean,
): Map<string, string[]> {
  const inner = logical.edges.filter(({ from, to }) => isInTask(from) && isInTask(to));
  const edgesTo = Map.groupBy(inner, ({ to }) => to);
  const needsOf = (node: string): string[] => {
    const seen = new Set([node]);
    for (const next of seen) {
      if (next !== node && members.has(next)) continue;
      for (const { from } of edgesTo.get(next) ?? []) seen.add(from);
    }
    return [...seen].filter((it) => it !== node && members.has(it));
  };
  return new Map([...members].map((node) => [node, needsOf(node)]));
}

/** The operations of a fused task, as the branches in which they run. `fusedFrom` is in dependency order. */
export function fusedShapeOf(
  task: PhysicalTask,
  logical: LogicalDag,
  taskOf: ReadonlyMap<string, string>,
): FusedShape {
  const byId = new Map(logical.nodes.map((node) => [node.id, node]));
  const nodes = task.fusedFrom.flatMap((id) => byId.get(id) ?? []);
  if (task.fusionPattern !== "fork-join") return { branches: [nodes], join: [] };

  const needs = needsWithin(new Set(task.fusedFrom), logical, (node) => taskOf.get(node) === task.id);
  const branchOf = new Map<string, LogicalNode[]>();
  const branches: LogicalNode[][] = [];
  const join: LogicalNode[] = [];
  for (const node of nodes) {
    const followed = [
      ...new Set(needs.get(node.id)?.flatMap((need) => (branchOf.has(need) ? [branchOf.get(need)!] : []))),
    ];
    const branch = followed.length > 1 ? join : (followed[0] ?? []);
    if (followed.length === 0) branches.push(branch);
    branch.push(node);
    branchOf.set(node.id, branch);
  }
  return { branches, join };
}
