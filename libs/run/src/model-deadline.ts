import type { Decision } from "@reprise/contracts";
import type { RunState } from "./state.ts";

/** Beyond the model's own time-out: enough for another agent service to take over from one that died. */
const HANDOVER_MS = 15_000;

/** When the open checkpoint goes to the run's model or, if it is there already, to a person. */
export function modelDeadlineOf(state: RunState): { decision: Decision; at: number } | undefined {
  const { modelTimeoutMs } = state.submission;
  if (modelTimeoutMs === undefined || state.outcome) return undefined;
  const decision = state.openDecisions.find(({ model }) => model !== undefined);
  if (!decision?.model) return undefined;
  const referredAt = state.referrals.get(decision.id);
  if (referredAt !== undefined) return { decision, at: referredAt + modelTimeoutMs + HANDOVER_MS };
  return state.isPaused ? undefined : { decision, at: decision.model.askAt };
}
