import type { Messenger } from "@reprise/bus";
import type { RunState } from "@reprise/run";
import type { NewEvent } from "../journal/journal-writer.ts";
import { needsOfResults, programReadsOf } from "./needs.ts";
import { proposeUnasked } from "./propose.ts";

/** Before a guided checkpoint: one proposal for all that the latest results have and the remaining plan cannot handle. */
export async function reviewPlan(messenger: Messenger, state: RunState): Promise<NewEvent[]> {
  const needs = needsOfResults(state, await programReadsOf(messenger, state));
  const [first] = needs;
  if (!first) return [];
  const requirements = needs.map(({ requirement }) => requirement);
  const trigger = { ...first.trigger, message: needs.map((need) => need.trigger.message).join(" ") };
  const proposal = await proposeUnasked(messenger, state, { trigger, requirement: requirements.join(". ") });
  return [{ type: "plan.proposed", requirements, proposal }];
}
