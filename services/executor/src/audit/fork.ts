import { hasRole, RefusedError, type RunEvent } from "@reprise/contracts";
import { type AnswerRequest, decideAnswer, evolve, foldRun, type RunState } from "@reprise/run";
import { sinceFork } from "../journal/since-fork.ts";

const ABOUT_EXECUTORS: ReadonlySet<RunEvent["type"]> = new Set([
  "run.claimed",
  "run.renewed",
  "run.released",
  "run.waiting",
]);

/** Writes that were already on their way at the decision happened once, for both runs. */
function writesUnderWay(atCut: RunState, later: readonly RunEvent[], at: number): RunEvent[] {
  const isUnderWay = (id: string): boolean =>
    atCut.openWrites.has(id) && ["ready", "sent"].includes(atCut.calls.get(id)?.phase ?? "");
  const sent = new Set(later.flatMap((event) => (event.type === "call.sent" ? [event.call] : [])));
  const hasLeft = (id: string): boolean =>
    isUnderWay(id) && (sent.has(id) || atCut.calls.get(id)?.phase === "sent");
  return later
    .filter((event) => (event.type === "call.sent" || event.type === "call.settled") && hasLeft(event.call))
    .map((event) => ({ ...event, at }));
}

/** The index of the entry that closed the decision, or that ended the run while it was open. */
function cutBefore(original: readonly RunEvent[], decision: string): number {
  let state = foldRun(original.slice(0, 1));
  for (const [index, event] of original.entries()) {
    const wasOpen = state.openDecisions.has(decision);
    state = evolve(state, event);
    if (wasOpen && (state.outcome || !state.openDecisions.has(decision))) return index;
    if (state.outcome) break;
  }
  throw new RefusedError(
    "invalid_request",
    "That decision belongs to an undo, which a fork does not inherit.",
  );
}

/** A checkpoint that is passed on is opened again at once, and no other checkpoint of a guided run is a person's. */
function wentToPerson({ decisions }: RunState, id: string): boolean {
  const [own, next] = decisions
    .skipUntil((_known, key) => key === id)
    .take(2)
    .valueSeq()
    .map(({ decision }) => decision);
  const isCheckpoints = own?.kind === "checkpoint" && next?.kind === "checkpoint";
  return isCheckpoints && own.audience === "agent" && next.audience === "person";
}

/** The journal of a new run that is the original up to a decision, and answers that decision differently. */
export function forkEvents(
  original: readonly RunEvent[],
  request: AnswerRequest,
  run: string,
  now: number,
): RunEvent[] {
  const { decision, answer, by } = request;
  const whole = foldRun(original);
  const known = whole.decisions.get(decision);
  if (!known) throw new RefusedError("not_found", `The run has no decision ${JSON.stringify(decision)}.`);
  if (known.status === "open") {
    throw new RefusedError(
      "not_finished",
      `Decision ${decision} is still open. Answer it in the run itself.`,
    );
  }
  if (whole.calls.has(known.decision.askedBy ?? "")) {
    throw new RefusedError("invalid_request", "A server asked that in the middle of a call, which is over.");
  }

  if (wentToPerson(whole, decision) && !hasRole(by, "approver")) {
    const message = `Checkpoint ${decision} was passed to a person, so only an approver can answer it differently.`;
    throw new RefusedError("forbidden", message);
  }

  const cut = cutBefore(original, decision);
  const at = Math.max(now, whole.updatedAt);
  const forkOf = { run: whole.submission.run, decision };
  const submission = { ...whole.submission, run, at, by, forkOf, requestDigest: run };
  const kept = original.slice(1, cut).filter((event) => !ABOUT_EXECUTORS.has(event.type));
  const prefix: RunEvent[] = [{ type: "run.submitted", at, submission }, ...kept];
  const shared = writesUnderWay(foldRun(prefix), original.slice(cut), at);
  const since = sinceFork({ events: original, state: whole }, [...prefix, ...shared]);

  const events: RunEvent[] = [...prefix, { type: "run.forked", at, ...since }, ...shared];
  if (answer.remember) throw new RefusedError("invalid_answer", "A fork cannot change the policy.");
  const decided = decideAnswer(foldRun(events), request, at);
  if (decided.kind === "refused") throw new RefusedError(decided.refusal.code, decided.refusal.message);
  return [...events, ...decided.events];
}
