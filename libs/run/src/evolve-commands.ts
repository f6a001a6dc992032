import type { EventOf, ListedTask, Plan } from "@reprise/contracts";
import type { List } from "immutable";
import { isJsonObject, type Json, type JsonObject } from "@reprise/util/json";
import { changeCall, editCall } from "./evolve-calls.ts";
import { conclude } from "./evolve-decisions.ts";
import { unaskedTrigger } from "./searches.ts";
import type { RunState } from "./state.ts";
import { heldCall, taskListOf } from "./steering.ts";

/** Objects merge key by key; anything else replaces what was there. */
export function mergeDeeply(base: JsonObject, patch: JsonObject): JsonObject {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(patch)) {
    const old = merged.get(key);
    merged.set(key, isJsonObject(old) && isJsonObject(value) ? mergeDeeply(old, value) : value);
  }
  return Object.fromEntries(merged);
}

function addMessage(messages: List<JsonObject>, message: JsonObject): List<JsonObject> {
  const index = message.id === undefined ? -1 : messages.findIndex(({ id }) => id === message.id);
  return index < 0 ? messages.push(message) : messages.set(index, message);
}

function markInjected(state: RunState, tasks: readonly ListedTask[]): RunState {
  return {
    ...state,
    alteredSteps: tasks.reduce((steps, { id }) => steps.set(id, "injected"), state.alteredSteps),
  };
}

function modifyArgs(state: RunState, target: string, args: JsonObject): RunState {
  const call = heldCall(state, target);
  if (!call) return { ...state, alteredSteps: state.alteredSteps.set(target, "modified") };
  const phase = call.verdict === "allow" ? "ready" : "gated";
  return changeCall(editCall(state, call.id, args), call.id, {
    phase,
    origin: "modified",
    granted: false,
    rule: undefined,
  });
}

/** Whoever answers an open checkpoint must see the tasks that will now follow it. */
function showingTasksOf({ physical }: Plan, open: RunState["openDecisions"]): RunState["openDecisions"] {
  return open.map(({ layer, ...decision }) =>
    layer ? { ...decision, layer: { ...layer, tasks: physical.layers[layer.index] ?? [] } } : decision,
  );
}

/** Whoever answers an open checkpoint is told of the latest change of context. */
function withProposal(state: RunState, proposal: Json): Pick<RunState, "proposal" | "openDecisions"> {
  const earlier = unaskedTrigger(state);
  const message = unaskedTrigger({ proposal })?.message;
  const openDecisions = state.openDecisions.map((decision) => {
    if (decision.kind !== "checkpoint") return decision;
    const kept =
      earlier?.kind === "context" ? decision.reason?.replace(earlier.message, "") : decision.reason;
    return { ...decision, reason: [kept?.trim(), message].filter(Boolean).join(" ") };
  });
  return { proposal, openDecisions };
}

/** Added tasks answer the warnings of an agent's checkpoint. A person's still says why it is theirs. */
function withoutWarnings(open: RunState["openDecisions"]): RunState["openDecisions"] {
  return open.map((decision) =>
    decision.kind === "checkpoint" && decision.audience === "agent"
      ? { ...decision, reason: undefined }
      : decision,
  );
}

export function acceptCommand(before: RunState, event: EventOf<"command.accepted">): RunState {
  const { id, command, plan } = event;
  const isTaskList = taskListOf(before) !== undefined;
  const state: RunState = {
    ...before,
    commands: before.commands.set(id, { command, by: event.by }),
    plans: plan && isTaskList ? [...before.plans, plan] : before.plans,
    openDecisions: plan && isTaskList ? showingTasksOf(plan, before.openDecisions) : before.openDecisions,
  };
  switch (command.type) {
    case "abort": {
      const message = command.reason ?? "The run was aborted.";
      return conclude(state, { status: "aborted", error: { name: "AbortError", message } });
    }
    case "pause":
    case "resume":
      return { ...state, isPaused: command.type === "pause" };
    case "update_state":
      return {
        ...state,
        messages: (command.messages ?? []).reduce(addMessage, state.messages),
        context: mergeDeeply(state.context, command.context ?? {}),
        ...(event.proposal !== undefined && withProposal(state, event.proposal)),
      };
    case "modify_args":
      return modifyArgs(state, command.task, command.args);
    case "inject_task":
    case "replan": {
      const tasks = command.type === "replan" ? (command.tasks ?? []) : [command.task];
      const openDecisions = tasks.length > 0 ? withoutWarnings(state.openDecisions) : state.openDecisions;
      const next = command.type === "replan" ? { ...state, proposal: event.proposal, openDecisions } : state;
      if (isTaskList || !plan) return markInjected(next, tasks);
      return { ...next, injections: next.injections.set(id, { plan, isStarted: false }) };
    }
    case "skip_layer":
    case "skip_task":
      return state;
  }
}

/** The injected tasks' values go to `state.context`, each under its id; a failure goes there as `{ error }`. */
export function endInjection(state: RunState, { id, outcome }: EventOf<"injection.ended">): RunState {
  const program = state.injections.get(id)?.plan.program;
  const ids = program?.kind === "tasks" ? program.tasks.map((task) => task.id) : [];
  const failure = (error: { name: string; message: string }): JsonObject =>
    Object.fromEntries(ids.map((task) => [task, { error: { name: error.name, message: error.message } }]));
  const values = outcome.kind === "error" ? failure(outcome.error) : outcome.value;
  return {
    ...state,
    injections: state.injections.delete(id),
    context: isJsonObject(values) ? { ...state.context, ...values } : state.context,
  };
}
