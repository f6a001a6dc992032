// What a command does to the tasks of a run that is under way.
import type { Command, ListedTask } from "@reprise/contracts";
import { refuse, type Refused } from "./decided.ts";
import type { CallState, RunState } from "./state.ts";

/** `tasks` must be compiled before the command can be accepted. Without them it changes no plan. */
export type Revision = { readonly kind: "revised"; readonly tasks?: readonly ListedTask[] } | Refused;

const NO_NEW_PLAN: Revision = { kind: "revised" };

const idsOf = (tasks: readonly ListedTask[]): Set<string> => new Set(tasks.map(({ id }) => id));

export function taskListOf(state: RunState): readonly ListedTask[] | undefined {
  const program = state.plans.at(-1)?.program ?? state.submission.source;
  return program.kind === "tasks" ? program.tasks : undefined;
}

/** The call that `target` names, as its own id or as a tool task's, if it has certainly not left yet. */
export function heldCall(state: RunState, target: string): CallState | undefined {
  const task = taskListOf(state)?.find(({ id }) => id === target);
  const open = [...state.openCalls].flatMap((id) => state.calls.get(id) ?? []);
  const call = open.find(({ id, step }) =>
    task ? task.tool !== undefined && step === target : id === target,
  );
  const isHeld = call?.phase === "gated" || (call?.phase === "ready" && call.effect !== "read");
  return isHeld && !call.wasSent ? call : undefined;
}

function changeTasks(
  state: RunState,
  tasks: readonly ListedTask[],
  ids: readonly string[],
  change: Partial<ListedTask>,
): Revision {
  const [listed, changed] = [idsOf(tasks), new Set(ids)];
  const unknown = ids.find((id) => !listed.has(id));
  if (unknown !== undefined)
    return refuse("invalid_command", `The run has no task ${JSON.stringify(unknown)}.`);
  const started = ids.find((id) => state.steps.has(id));
  if (started !== undefined) {
    const verb = state.steps.get(started)?.kind === "running" ? "started" : "ended";
    return refuse("too_late", `Task ${JSON.stringify(started)} has already ${verb}.`);
  }
  return {
    kind: "revised",
    tasks: tasks.map((task) => (changed.has(task.id) ? { ...task, ...change } : task)),
  };
}

function skipLayer(state: RunState, tasks: readonly ListedTask[], layer: number): Revision {
  const plan = state.plans.at(-1);
  const members = plan?.physical.layers[layer];
  if (!members || plan?.executable.kind !== "steps")
    return refuse("invalid_command", `The plan has no layer ${layer}.`);
  const inLayer = new Set(members);
  const ids = plan.executable.steps.filter((step) => inLayer.has(step.task)).map((step) => step.id);
  return changeTasks(state, tasks, ids, { when: "false" });
}

function addTasks(kept: readonly ListedTask[], added: readonly ListedTask[]): Revision {
  const keptIds = idsOf(kept);
  const taken = added.find(({ id }) => keptIds.has(id));
  if (taken) return refuse("invalid_command", `The run already has a task ${JSON.stringify(taken.id)}.`);
  return { kind: "revised", tasks: [...kept, ...added] };
}

/** A list whose tasks have all ended has given its result, even if the run has not ended yet. */
function extendList(
  state: RunState,
  tasks: readonly ListedTask[],
  added: readonly ListedTask[],
  replaces = false,
): Revision {
  const hasEnded = ({ id }: ListedTask): boolean => (state.steps.get(id)?.kind ?? "running") !== "running";
  if (tasks.every(hasEnded)) return refuse("too_late", "All of the run's tasks have already ended.");
  return addTasks(replaces ? tasks.filter(({ id }) => state.steps.has(id)) : tasks, added);
}

function reviseTaskList(state: RunState, tasks: readonly ListedTask[], command: Command): Revision {
  switch (command.type) {
    case "skip_task":
      return changeTasks(state, tasks, [command.task], { when: "false" });
    case "skip_layer":
      return skipLayer(state, tasks, command.layer);
    case "modify_args":
      return changeTasks(state, tasks, [command.task], { args: command.args });
    case "inject_task":
      return extendList(state, tasks, [command.task]);
    case "replan":
      return command.tasks ? extendList(state, tasks, command.tasks, command.replace) : NO_NEW_PLAN;
    default:
      return NO_NEW_PLAN;
  }
}

function reviseProgram(state: RunState, command: Command): Revision {
  switch (command.type) {
    case "skip_task":
    case "skip_layer":
      return refuse(
        "invalid_command",
        "Only a task list can skip: in JavaScript a skipped step has no meaning.",
      );
    case "modify_args":
      return state.calls.has(command.task)
        ? refuse("too_late", `Call ${command.task} has already been sent.`)
        : refuse(
            "invalid_command",
            "In a program, modify_args takes the id of a call that waits for approval.",
          );
    case "inject_task":
      return addTasks([], [command.task]);
    case "replan":
      if (command.replace)
        return refuse("invalid_command", "Only a task list can have its unfinished part replaced.");
      return command.tasks ? addTasks([], command.tasks) : NO_NEW_PLAN;
    default:
      return NO_NEW_PLAN;
  }
}

/** For a task list, the whole list as the command leaves it. For a program, the tasks to run beside it. */
export function revisionFor(state: RunState, command: Command): Revision {
  if (command.type === "modify_args" && heldCall(state, command.task)) return NO_NEW_PLAN;
  const tasks = taskListOf(state);
  return tasks ? reviseTaskList(state, tasks, command) : reviseProgram(state, command);
}
