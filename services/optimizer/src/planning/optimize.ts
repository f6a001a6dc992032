// The passes that turn an analysis into a plan.
import type { Analysis, Fusion, Plan, RunOptions } from "@reprise/contracts";
import { emitExecutable } from "../emit/emit-executable.ts";
import { findWaitingCalls } from "../fusion/find-waiting-calls.ts";
import { fuseChains } from "../fusion/fuse-chains.ts";
import { fuseSiblings } from "../fusion/fuse-siblings.ts";
import { schedule } from "../fusion/schedule.ts";
import { buildTaskGraph, type TaskGraph } from "../fusion/task-graph.ts";

export type PlanOptions = Pick<RunOptions, "fusion" | "maxFusionSize" | "parallel">;

type FusionPass = (graph: TaskGraph, sizeMax: number) => void;

const FUSION_PASSES: Readonly<Record<Fusion, readonly FusionPass[]>> = {
  none: [],
  sequential: [findWaitingCalls, fuseChains],
  // Once its branches are one task, a join follows that task alone, and the second round of chains takes it in.
  full: [findWaitingCalls, fuseChains, fuseSiblings, fuseChains],
};

/** It yields wherever other work may come between. */
export function* planningSteps(analysis: Analysis, options: PlanOptions): Generator<void, Plan> {
  const graph = buildTaskGraph(analysis);
  for (const pass of FUSION_PASSES[options.fusion]) {
    yield;
    pass(graph, options.maxFusionSize);
  }
  yield;
  const scheduled = schedule(graph, analysis, options);
  const executable = yield* emitExecutable(analysis, scheduled, options);

  const { program, logical } = analysis;
  const { physical } = scheduled;
  const executableNodes = logical.nodes.filter((node) => node.executable).length;
  const fusionRate = executableNodes === 0 ? 0 : 1 - physical.tasks.length / executableNodes;
  return { program, logical, physical, fusionRate, executable };
}

/** In one go. */
export function optimize(analysis: Analysis, options: PlanOptions): Plan {
  const steps = planningSteps(analysis, options);
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
}
