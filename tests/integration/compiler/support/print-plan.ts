import type { PhysicalTask, PlanView } from "@reprise/contracts";

/** The physical plan, layer by layer. */
export function printPlan({ physical, fusionRate }: PlanView): string {
  const tasks = new Map(physical.tasks.map((task) => [task.id, task]));
  const lines = physical.layers.flatMap((layer, depth) =>
    layer.map((id) => `  ${depth} ${printTask(tasks.get(id)!)}`),
  );
  return [`${tasks.size} tasks, ${Math.round(fusionRate * 100)}% fused`, ...lines, ""].join("\n");
}

function printTask({ id, kind, logicalTools, fusionPattern, branchCount, dependsOn }: PhysicalTask): string {
  const shape = branchCount ? `${fusionPattern} of ${branchCount}` : (fusionPattern ?? kind);
  return `${id} ${shape} [${logicalTools.join(", ")}]${dependsOn.length > 0 ? ` <- ${dependsOn.join(", ")}` : ""}`;
}
