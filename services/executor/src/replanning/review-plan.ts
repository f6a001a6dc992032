import type { Messenger } from "@reprise/bus";
import type { RunState } from "@reprise/run";
import type { NewEvent } from "../journal/journal-writer.ts";
import type { Action } from "../run/next-action.ts";
import { needsOfResults, programReadsOf } from "./needs.ts";
import { proposeUnasked } from "./propose.ts";

/** A guided run's plan is reviewed before each checkpoint and, since none follows its last layer, before it completes. */
export function awaitsReview({ submission }: RunState, action: Action): boolean {
  if (submission.options.mode !== "guided") return false;
  if (action.kind === "decide") return action.content.kind === "checkpoint";
  return action.event.type === "run.concluded" && action.event.outcome.status === "completed";
}

/** One proposal for all that the latest results have and the plan cannot handle. */
export async function reviewPlan(messenger: Messenger, state: RunState): Promise<NewEvent[]> {
  const needs = needsOfResults(state, await programReadsOf(messenger, state));
  const [first] = needs;
  if (!first) return [];
  const requirements = needs.map(({ requirement }) => requirement);
  const trigger = { ...first.trigger, message: needs.map((need) => need.trigger.message).join(" ") };
  const proposal = await proposeUnasked(messenger, state, { trigger, requirement: requirements.join(". ") });
  return [{ type: "plan.proposed", requirements, proposal }];
}
