// An answer that reaches beyond its own calls also settles the run's other waiting calls that it covers.
import { type EventOf, nameOf, type RunEvent } from "@reprise/contracts";
import { describeRule, Evaluation } from "@reprise/rules";
import { type AnswerRequest, type CallState, evolve, grantKey, type RunState } from "@reprise/run";
import { digestsShown, rulesSavedBy } from "./remember.ts";

type Release = Pick<EventOf<"call.reviewed">, "verdict" | "rule" | "granted" | "reason">;

/** Says why a call need wait no longer, or nothing if it must. */
type Cover = (call: CallState, state: RunState) => Release | undefined;

/** One that a rule asks about, or that has come back with something to tell, still needs a person. */
function waitsOnlyForMode({ phase, verdict, rule, reason, wasSent }: CallState): boolean {
  return phase === "gated" && verdict === "ask" && !rule && reason === undefined && !wasSent;
}

function coverOfPolicy(before: RunState, request: AnswerRequest): Cover {
  const saved = rulesSavedBy(before, request);
  const digests = digestsShown(before, request.decision);
  const who = nameOf(request.by);
  return ({ tool, toolDigest, args }) => {
    if (digests.get(tool) !== toolDigest) return undefined;
    if (request.answer.remember === "always_allow")
      return { verdict: "allow", reason: `${who} has allowed ${tool} for good.` };
    const evaluation = new Evaluation(args);
    const covering = saved.find((one) => one.tool === tool && evaluation.holds(one.when) === true);
    if (!covering) return undefined;
    const rule = { source: "approver", when: covering.when } as const;
    return {
      verdict: "allow",
      rule,
      reason: `${who} has allowed calls like this, by ${describeRule(rule)}.`,
    };
  };
}

function coverOfGrant(answered: RunState, { by }: AnswerRequest): Cover {
  // A call that an approved preview showed, and that still waits, was left out or has changed.
  const previewed = new Set(answered.approvedPreview?.matched.values());
  return (call, { grants }) =>
    call.origin === "program" && !previewed.has(call.id) && grants.get(grantKey(call), 0) > 0
      ? { verdict: "ask", granted: true, reason: `${nameOf(by)} has granted more calls of ${call.tool}.` }
      : undefined;
}

/**
 * The entries that follow an answer's own. The decisions of the covered calls are withdrawn, and what else those held is
 * asked again. Policy still has the last word on each call as it leaves.
 */
export function releaseCovered(
  before: RunState,
  request: AnswerRequest,
  answerEvents: readonly RunEvent[],
  at: number,
): RunEvent[] {
  const { remember, grant } = request.answer;
  if (!remember && !grant) return [];
  let state = answerEvents.reduce(evolve, before);
  const byPolicy = remember ? coverOfPolicy(before, request) : undefined;
  const byGrant = grant ? coverOfGrant(state, request) : undefined;
  const events: RunEvent[] = [];
  for (const id of state.openCalls) {
    const call = state.calls.get(id);
    if (!call?.toolDigest || !waitsOnlyForMode(call)) continue;
    const release = byPolicy?.(call, state) ?? byGrant?.(call, state);
    if (!release) continue;
    const { decision, effect, toolDigest, declaresWrite } = call;
    const added: RunEvent[] = [
      ...(decision ? [{ type: "decision.withdrawn", at, decision, reason: release.reason } as const] : []),
      { type: "call.reviewed", at, call: id, effect, toolDigest, declaresWrite, ...release },
    ];
    state = added.reduce(evolve, state);
    events.push(...added);
  }
  return events;
}
