// What approving a preview adds to approving its decision.
import {
  type Answer,
  answeredCalls,
  type Decision,
  type EventOf,
  type ExpectedCall,
  type Offer,
  RefusedError,
  type RunEvent,
} from "@reprise/contracts";
import { approvePreview, matchCall } from "./evolve-previews.ts";
import { covers, findExpected } from "./expected-calls.ts";
import type { CallState, RunState } from "./state.ts";

/** Throws unless it is an open approval. */
export function decisionToPreview(state: RunState, id: string): Decision {
  const open = state.openDecisions.get(id);
  if (!state.decisions.has(id))
    throw new RefusedError("not_found", `The run has no decision ${JSON.stringify(id)}.`);
  if (!open) throw new RefusedError("already_decided", `Decision ${id} is no longer open.`);
  if (open.kind === "approval") return open;
  throw new RefusedError(
    "invalid_request",
    `Only an approval has a preview, and ${id} is of kind ${open.kind}.`,
  );
}

/** Says why the preview that an answer names cannot be approved with this decision, or nothing if it can. */
export function validateOffer(
  decision: string,
  { preview }: Answer,
  offer: Offer | undefined,
): string | undefined {
  if (preview === undefined || (offer?.id === preview && offer.decision === decision)) return undefined;
  return `Decision ${decision} of this run has no preview ${JSON.stringify(preview)}. Ask for a new one.`;
}

/** Says why these calls cannot be left out, or nothing if they can. */
export function validateLeaveOut(
  decision: Decision,
  answer: Answer,
  offer: Offer | undefined,
): string | undefined {
  const { leaveOut = [], preview } = answer;
  const own = decision.calls ?? [];
  const offered = preview === undefined ? [] : (offer?.calls ?? []);
  const listed = new Set([...own, ...offered].map(({ id }) => id));
  const unknown = leaveOut.find((id) => !listed.has(id));
  if (unknown !== undefined)
    return `The ${preview === undefined ? "decision" : "preview"} has no call ${JSON.stringify(unknown)} to leave out.`;
  const kept = answeredCalls(decision, answer);
  if (kept.length === own.length) return undefined;
  // Each of these applies to all of the decision's calls.
  const extra = (["args", "grant", "remember"] as const).find((key) => answer[key] !== undefined);
  if (extra) return `"${extra}" cannot go with leaving out one of the decision's own calls.`;
  const leftOut = new Set(leaveOut);
  const approvesAny =
    kept.length > 0 || offered.some(({ id, status }) => status === "approved" && !leftOut.has(id));
  return approvesAny ? undefined : "That leaves out every call. To send none of them, reject.";
}

/** A call that was sent before, edited, or held back for a reason needs an answer of its own. */
export function awaitsFirstApproval({ phase, origin, reason, wasSent, requestedArgs }: CallState): boolean {
  return phase === "gated" && origin === "program" && !reason && !wasSent && !requestedArgs;
}

/** The run has calls already, and may have made more since the preview. None of those is left to be made again. */
function matchesSoFar(state: RunState, approval: EventOf<"preview.approved">, offer: Offer): RunEvent[] {
  const { at, decision } = approval;
  const events: RunEvent[] = [];
  const withdrawn = new Set<string>();
  let current = approvePreview(state, approval);
  const match = (call: CallState | undefined, candidates?: readonly ExpectedCall[]): void => {
    const expected = call && findExpected(current, call, candidates);
    if (!call || !expected) return;
    const covered = covers(expected, call) && awaitsFirstApproval(call) && call.decision !== decision;
    if (covered && call.decision !== undefined) withdrawn.add(call.decision);
    const event = {
      type: "call.matched",
      at,
      call: call.id,
      decision,
      expected: expected.id,
      covered,
    } as const;
    current = matchCall(current, event);
    events.push(event);
  };
  for (const expected of approval.calls)
    if (expected.isRequested) match(state.calls.get(expected.id), [expected]);
  for (const call of state.calls.valueSeq().skip(offer.callsBefore)) match(call);
  // Whatever else such a decision held is asked about anew.
  const reason = `It was answered by the preview of decision ${decision}.`;
  return [
    ...events,
    ...[...withdrawn].map((id) => ({ type: "decision.withdrawn", at, decision: id, reason }) as const),
  ];
}

export function previewEvents(state: RunState, offer: Offer, { leaveOut }: Answer, at: number): RunEvent[] {
  const leftOut = new Set(leaveOut);
  const calls = offer.calls.map((call): ExpectedCall =>
    leftOut.has(call.id) ? { ...call, status: "left_out" } : call,
  );
  const approval = {
    type: "preview.approved",
    at,
    decision: offer.decision,
    preview: offer.id,
    calls,
  } as const;
  return [approval, ...matchesSoFar(state, approval, offer)];
}
