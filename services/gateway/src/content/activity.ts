import { callStatusesOf, type RunState } from "@reprise/run";

const NAMED_TOOLS_MAX = 3;

function namesOf(tools: readonly string[]): string {
  const distinct = [...new Set(tools)];
  const more = distinct.length - NAMED_TOOLS_MAX;
  return distinct.slice(0, NAMED_TOOLS_MAX).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function doingOf(state: RunState): string {
  if (state.endedAt !== undefined) return "Ended";
  if (state.isPaused) return "Paused";
  const statuses = callStatusesOf(state);
  const inFlight = [...state.calls.values()].filter(({ id }) => statuses.get(id) === "sent");
  if (inFlight.length > 0)
    return `${state.outcome ? "Ending with" : "Calling"} ${namesOf(inFlight.map(({ tool }) => tool))}`;
  if (state.openDecisions.size > 0) return "Waiting for a decision";
  return state.plans.length === 0 ? "Starting" : "Running";
}

/** What a run is doing and how far it has come, for a person to read. */
export function activityOf(state: RunState): string {
  const done = state.calls.count(({ outcome }) => outcome !== undefined);
  return done === 0 ? doingOf(state) : `${doingOf(state)} (${done} ${done === 1 ? "call" : "calls"} done)`;
}
