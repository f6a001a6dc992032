import type { Plan } from "@reprise/contracts";
import type { GuestProgress, Turn } from "@reprise/sandbox";
import type { JournalWriter } from "../journal/journal-writer.ts";

interface PlanIndex {
  readonly layerOfTask: ReadonlyMap<string, number>;
  readonly taskOfStep: ReadonlyMap<string, string>;
  readonly stepsOfTask: ReadonlyMap<string, readonly { readonly id: string }[]>;
}

function indexPlan({ physical, executable }: Plan): PlanIndex {
  const steps = executable.kind === "steps" ? executable.steps : [];
  return {
    layerOfTask: new Map(
      physical.layers.flatMap((tasks, layer) => tasks.map((task) => [task, layer] as const)),
    ),
    taskOfStep: new Map(steps.map(({ id, task }) => [id, task])),
    stepsOfTask: Map.groupBy(steps, ({ task }) => task),
  };
}

const preciseNow = (): number => performance.timeOrigin + performance.now();
const toMicroseconds = (ms: number): number => Math.max(0, Math.round(ms * 1000) / 1000);

/** Journals the tasks, steps and layers that a program passes through, and times each task. */
export class ProgressRecorder {
  readonly #writer: JournalWriter;
  readonly #indexes = new WeakMap<Plan, PlanIndex>();
  /** The running tasks, and since when. A program has one at a time; a task list may have many. */
  readonly #running = new Map<string, number>();

  constructor(writer: JournalWriter) {
    this.#writer = writer;
    for (const [task, { runningSince }] of writer.state.tasks) {
      if (runningSince !== undefined) this.#running.set(task, runningSince);
    }
  }

  /** `progress` is the part of the turn's progress that is new. */
  record(progress: readonly GuestProgress[], turn: Turn): void {
    const endedAt = preciseNow();
    const startedAt = endedAt - turn.elapsedMs;
    for (const next of progress) {
      switch (next.kind) {
        case "task":
          this.finishAll(startedAt + next.offsetMs);
          this.#start(next.task, startedAt + next.offsetMs);
          break;
        case "step_started":
          this.#startStep(next.step, startedAt);
          break;
        case "step_ended":
          this.#writer.record({ type: "step.ended", step: next.step, outcome: next.outcome });
          this.#finishTaskOf(next.step, endedAt);
          break;
        case "capability_ended":
          this.#writer.record({ type: "capability.ended", call: next.id, outcome: next.outcome });
          break;
      }
    }
  }

  /** For when a program has returned, or is held before its next layer. */
  finishAll(at: number = preciseNow()): void {
    for (const task of this.#running.keys()) this.#finish(task, at);
  }

  get #plan(): { plan: Plan; index: PlanIndex } {
    const plan = this.#writer.state.plans.at(-1);
    if (!plan) throw new Error("A run without a plan made progress.");
    const index = this.#indexes.get(plan) ?? indexPlan(plan);
    this.#indexes.set(plan, index);
    return { plan, index };
  }

  #start(task: string, at: number): void {
    this.#running.set(task, at);
    this.#writer.record({ type: "task.started", task });
  }

  #startStep(step: string, at: number): void {
    const task = this.#plan.index.taskOfStep.get(step);
    if (task !== undefined && !this.#running.has(task)) this.#start(task, at);
    this.#writer.record({ type: "step.started", step });
  }

  #finishTaskOf(step: string, at: number): void {
    const { taskOfStep, stepsOfTask } = this.#plan.index;
    const task = taskOfStep.get(step);
    const isOpen = ({ id }: { id: string }): boolean =>
      (this.#writer.state.steps.get(id)?.kind ?? "running") === "running";
    if (task !== undefined && !stepsOfTask.get(task)?.some(isOpen)) this.#finish(task, at);
  }

  #finish(task: string, at: number): void {
    const durationMs = toMicroseconds(at - (this.#running.get(task) ?? at));
    this.#running.delete(task);
    this.#writer.record({ type: "task.finished", task, durationMs });

    const { plan, index } = this.#plan;
    const { tasks, finishedLayers } = this.#writer.state;
    const layer = index.layerOfTask.get(task);
    if (layer === undefined || finishedLayers.has(layer)) return;
    // From the end, where an unfinished task is soonest found.
    const unfinished = plan.physical.layers[layer]?.findLast((id) => !tasks.has(id) || this.#running.has(id));
    if (unfinished === undefined) this.#writer.record({ type: "layer.finished", layer });
  }
}
