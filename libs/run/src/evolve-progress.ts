import type { RunEvent } from "@reprise/contracts";
import type { RunState } from "./state.ts";

type ProgressEvent = Extract<RunEvent, { type: `${"log" | "task" | "layer" | "step"}.${string}` }>;

export function evolveProgress(state: RunState, event: ProgressEvent): RunState {
  switch (event.type) {
    case "log.written":
      return { ...state, logs: state.logs.concat(event.lines) };
    case "task.started": {
      const durationMs = state.tasks.get(event.task)?.durationMs ?? 0;
      return {
        ...state,
        tasks: state.tasks.set(event.task, { runningSince: event.at, durationMs }),
        taskEntries: state.taskEntries + 1,
      };
    }
    case "task.finished": {
      // Control can come back to a fused task whose parts lie apart in the source.
      const durationMs = (state.tasks.get(event.task)?.durationMs ?? 0) + event.durationMs;
      return { ...state, tasks: state.tasks.set(event.task, { durationMs }) };
    }
    case "layer.finished":
      return { ...state, finishedLayers: state.finishedLayers.add(event.layer) };
    case "layer.entered":
      return { ...state, approvedLayer: undefined, recentOutcomes: state.recentOutcomes.clear() };
    case "step.started":
      return { ...state, steps: state.steps.set(event.step, { kind: "running" }) };
    case "step.ended": {
      const { step, outcome } = event;
      return {
        ...state,
        steps: state.steps.set(step, outcome),
        finishedSteps: outcome.kind === "value" ? state.finishedSteps.push(step) : state.finishedSteps,
        recentOutcomes:
          outcome.kind === "skipped" ? state.recentOutcomes : state.recentOutcomes.set(step, outcome),
      };
    }
  }
}
