import {
  type Answer,
  answeredCalls,
  type CallOutcome,
  type Decision,
  type EventOf,
  type RunOutcome,
  type ShownCall,
} from "@reprise/contracts";
import { changeCall, editCall } from "./evolve-calls.ts";
import { resolveRepeat } from "./evolve-repeats.ts";
import { unaskedTrigger } from "./searches.ts";
import { type CallState, type DecisionState, grantKey, type RunState } from "./state.ts";

type Resolution = EventOf<"decision.resolved">;

/** The first outcome stands. */
export function conclude(state: RunState, outcome: RunOutcome): RunState {
  return state.outcome ? state : { ...state, outcome, isPaused: false };
}

/** Whether an agent's answer at a checkpoint is too unsure to stand. */
export function needsPerson(state: RunState, decision: Decision, { confidence }: Answer): boolean {
  const isUnsure = confidence !== undefined && confidence < state.submission.options.confidenceThreshold;
  return decision.kind === "checkpoint" && decision.audience === "agent" && isUnsure;
}

function changeCalls(
  state: RunState,
  { calls = [] }: Pick<Decision, "calls">,
  change: (call: ShownCall) => Partial<CallState>,
): RunState {
  return calls.reduce((next, call) => changeCall(next, call.id, change(call)), state);
}

function changeQuestion(state: RunState, id: string | undefined, change: object): RunState {
  const open = id === undefined ? undefined : state.questions.get(id);
  return id !== undefined && open
    ? { ...state, questions: state.questions.set(id, { ...open, ...change }) }
    : state;
}

export function openDecision(state: RunState, { decision, at }: EventOf<"decision.opened">): RunState {
  const marked = changeCalls(state, decision, () => ({ decision: decision.id }));
  return {
    ...changeQuestion(marked, decision.askedBy, { decision: decision.id }),
    decisions: state.decisions.set(decision.id, { decision, status: "open", at }),
    openDecisions: state.openDecisions.set(decision.id, decision),
  };
}

function close(state: RunState, closed: DecisionState): RunState {
  return {
    ...changeCalls(state, closed.decision, () => ({ decision: undefined })),
    decisions: state.decisions.set(closed.decision.id, closed),
    openDecisions: state.openDecisions.delete(closed.decision.id),
  };
}

export function withdrawDecision(state: RunState, event: EventOf<"decision.withdrawn">): RunState {
  const decision = state.openDecisions.get(event.decision);
  return decision
    ? close(state, { decision, status: "withdrawn", reason: event.reason, at: event.at })
    : state;
}

function refusalText(what: string, { by, answer }: Resolution): string {
  if (!by) return `${what} expired before anyone decided.`;
  return `${what} was rejected${answer.reason ? `: ${answer.reason}` : "."}`;
}

function permissionError(what: string, event: Resolution): CallOutcome {
  return { kind: "error", error: { name: "PermissionError", message: refusalText(what, event) } };
}

function resolveApproval(state: RunState, decision: Decision, event: Resolution): RunState {
  const { action, args, grant } = event.answer;
  if (action !== "approve") {
    // Refusing to send a write again leaves it in doubt: an error would tell the program that it never happened.
    return changeCalls(state, decision, ({ id, tool }) =>
      state.calls.get(id)?.wasSent
        ? { phase: "doubted", reason: refusalText("It was sent once, and sending it again", event) }
        : { phase: "decided", from: "rejection", outcome: permissionError(`The call to ${tool}`, event) },
    );
  }
  const { calls = [], warnings = [] } = decision;
  const edited = calls.reduce(
    (next, { id }, index) => (args?.[index] ? editCall(next, id, args[index]) : next),
    state,
  );
  return {
    // A call that is left out stays gated, and so gets a new decision.
    ...changeCalls(edited, { calls: answeredCalls(decision, event.answer) }, () => ({ phase: "ready" })),
    acceptedWarnings: state.acceptedWarnings.union(warnings),
    grants:
      grant === undefined
        ? state.grants
        : state.grants.merge(calls.map((call) => [grantKey(call), grant] as const)),
  };
}

function resolveDoubt(state: RunState, decision: Decision, event: Resolution): RunState {
  const { action, value = null } = event.answer;
  if (action === "retry") return changeCalls(state, decision, () => ({ phase: "ready" }));
  if (action === "resolve") {
    return {
      ...changeCalls(state, decision, () => ({
        phase: "decided",
        from: "person",
        outcome: { kind: "value", value },
      })),
      resolvedWrites: state.resolvedWrites.concat((decision.calls ?? []).map(({ id }) => id)),
    };
  }
  // The program must not see this as an error, or its retry loop would send the write again.
  const [call] = decision.calls ?? [];
  const message = refusalText(`${call?.tool} may or may not have happened, and going on`, event);
  const closed = { ...state, openCalls: state.openCalls.delete(call?.id ?? "") };
  return conclude(closed, { status: "failed", error: { name: "InDoubtError", message, line: call?.line } });
}

function resolveCheckpoint(state: RunState, decision: Decision, event: Resolution): RunState {
  if (needsPerson(state, decision, event.answer)) return state;
  if (event.answer.action === "approve") {
    const proposal = unaskedTrigger(state) ? undefined : state.proposal;
    return { ...state, approvedLayer: decision.layer?.index, proposal };
  }
  const message = refusalText(`The checkpoint before layer ${decision.layer?.index}`, event);
  return conclude(state, { status: "aborted", error: { name: "AbortError", message } });
}

export function resolveDecision(state: RunState, event: Resolution): RunState {
  const decision = state.openDecisions.get(event.decision);
  if (!decision) return state;
  const { answer, by, at } = event;
  const closed = close(state, { decision, status: "resolved", answer, by, at });
  switch (decision.kind) {
    case "approval":
      return resolveApproval(closed, decision, event);
    case "in_doubt":
      return resolveDoubt(closed, decision, event);
    case "repeat":
      return resolveRepeat(closed, decision, answer, (tool) => permissionError(`Repeating ${tool}`, event));
    case "checkpoint":
      return resolveCheckpoint(closed, decision, event);
    case "question":
      return changeQuestion(closed, decision.askedBy, {
        outcome:
          answer.action === "answer"
            ? { kind: "value", value: answer.value ?? null }
            : permissionError("The question", event),
      });
  }
}
