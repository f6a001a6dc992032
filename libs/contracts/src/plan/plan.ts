import { z } from "zod";
import { program } from "../messages/submission.ts";
import { executable } from "./executable.ts";
import { logicalDag } from "./logical-dag.ts";

const physicalTask = z.object({
  id: z.string(),
  kind: z.enum(["call", "code", "region"]),
  dependsOn: z.array(z.string()),
  /** Ids of the logical nodes that it runs. */
  fusedFrom: z.array(z.string()),
  logicalTools: z.array(z.string()),
  fusionPattern: z.enum(["sequential", "fork-join"]).optional(),
  branchCount: z.number().optional(),
  /** Why its call is not started early. */
  keptInOrder: z.string().optional(),
});
export type PhysicalTask = z.infer<typeof physicalTask>;

const physicalPlan = z.object({
  /** In dependency order. */
  tasks: z.array(physicalTask),
  layers: z.array(z.array(z.string())),
  /** The task in which each logical node runs, those in callbacks included. */
  taskOf: z.record(z.string(), z.string()).optional(),
});
export type PhysicalPlan = z.infer<typeof physicalPlan>;

export const planView = z.object({ logical: logicalDag, physical: physicalPlan, fusionRate: z.number() });
export type PlanView = z.infer<typeof planView>;

/** The task in which each node runs, by their ids. */
export function taskOfNodes({ physical }: PlanView): Map<string, string> {
  const fused = physical.tasks.flatMap(({ id, fusedFrom }) => fusedFrom.map((node) => [node, id] as const));
  return new Map([...Object.entries(physical.taskOf ?? {}), ...fused]);
}

/** A compiled program: all that is needed to run it again, on any executor. */
export const plan = planView.extend({ program, executable });
export type Plan = z.infer<typeof plan>;
