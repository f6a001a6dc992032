// A guided run's checkpoints that no agent answers in time go to its model, and from there, if need be, to a person.
import {
  type Decision,
  type ModelOutcome,
  modelAnswer,
  modelPrincipalId,
  type Principal,
  type RunEvent,
  type ShownModelAnswer,
} from "@reprise/contracts";
import { decideAnswer, passToPerson } from "./decide-answer.ts";
import { needsPerson } from "./evolve-decisions.ts";
import { modelDeadlineOf } from "./model-deadline.ts";
import type { RunState } from "./state.ts";

const ANSWERS_SHOWN_MAX = 10;

/** The checkpoint that the run's model has been asked about, while it is open. */
export function referredCheckpoint({ openDecisions, referrals }: RunState): Decision | undefined {
  return referrals.isEmpty() ? undefined : openDecisions.find(({ id }) => referrals.has(id));
}

/** Whether someone outside must decide. A run whose model is thinking goes on by itself. */
export function awaitsAnswer({ openDecisions, referrals }: RunState): boolean {
  return openDecisions.some(({ id }) => !referrals.has(id));
}

function withoutModel(state: RunState, decision: Decision, cause: string, at: number): RunEvent[] {
  const reason = `The model ${decision.model?.name} gave no answer. ${cause}`;
  return [
    { type: "decision.withdrawn", at, decision: decision.id, reason },
    passToPerson(state, decision, reason, at),
  ];
}

/** Refers a checkpoint to the model once the agent's time is up, and to a person once the model's is. */
export function decideReferral(state: RunState, now: number): RunEvent[] {
  const deadline = modelDeadlineOf(state);
  if (!deadline || deadline.at > now) return [];
  const { decision } = deadline;
  return state.referrals.has(decision.id)
    ? withoutModel(state, decision, "Nothing came back from the agent service in time.", now)
    : [{ type: "decision.referred", at: now, decision: decision.id }];
}

/** Nothing, unless it is about the open checkpoint that was put to the model. */
export function decideModelOutcome(
  state: RunState,
  { decision: id, outcome }: { readonly decision: string; readonly outcome: ModelOutcome },
  now: number,
): readonly RunEvent[] {
  const decision = referredCheckpoint(state);
  if (decision?.id !== id || !decision.model || state.outcome) return [];
  if (outcome.kind === "failed") return withoutModel(state, decision, outcome.reason, now);
  if (state.commands.size !== outcome.commands)
    return withoutModel(state, decision, "The run was sent a command while the model was reading it.", now);
  const { name } = decision.model;
  const { tenant } = state.submission;
  const by: Principal = { tenant, id: modelPrincipalId(name), role: "agent", name: `model ${name}` };
  const decided = decideAnswer(state, { decision: id, answer: outcome.answer, by }, now);
  return decided.kind === "accepted" ? decided.events : [];
}

export function modelAnswersOf(state: RunState): ShownModelAnswer[] {
  return [...state.referrals.takeLast(ANSWERS_SHOWN_MAX).keys()].flatMap((id) => {
    const known = state.decisions.get(id);
    const { model, layer } = known?.decision ?? {};
    if (known?.status !== "resolved" || !model || !layer || known.by?.id !== modelPrincipalId(model.name))
      return [];
    const passedToPerson = needsPerson(state, known.decision, known.answer) || undefined;
    const answer = modelAnswer.parse(known.answer);
    return [{ decision: id, layer: layer.index, model: model.name, ...answer, passedToPerson }];
  });
}
