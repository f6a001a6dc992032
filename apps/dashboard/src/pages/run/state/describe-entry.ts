import { nameOf, type RunEvent } from "@reprise/contracts";
import type { RunState } from "@reprise/run";
import { decisionTitle } from "../../../features/decisions/decision-kinds.ts";

/** What a journal entry is about, in a few words to go beside its type. */
export function describeEntry(event: RunEvent, state: RunState): string {
  if ("call" in event) return state.calls.get(event.call)?.tool ?? ("name" in event ? event.name : "");
  if ("task" in event) return event.task;
  if ("step" in event) return event.step;
  if ("layer" in event) return String(event.layer);
  if ("command" in event) return `${event.command.type} by ${nameOf(event.by)}`;
  switch (event.type) {
    case "run.submitted":
      return `by ${nameOf(event.submission.by)}`;
    case "run.concluded":
      return event.outcome.status;
    case "log.written":
      return event.lines[0] ?? "";
    case "decision.opened":
      return decisionTitle(event.decision);
    case "decision.resolved":
      return event.by ? `${event.answer.action} by ${nameOf(event.by)}` : "expired";
    case "plan.proposed":
      return event.requirements.join(". ");
    case "decision.referred":
      return state.submission.options.checkpointModel ?? "";
    case "decision.withdrawn":
      return event.reason;
    default:
      return "";
  }
}
