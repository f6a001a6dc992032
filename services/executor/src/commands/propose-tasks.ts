import { type Messenger, NoReplyError } from "@reprise/bus";
import {
  PREDICTION_INTENT_CHARS_MAX,
  predictionQueries,
  RefusedError,
  type Suggestion,
} from "@reprise/contracts";
import { type CallState, type RunState, taskListOf } from "@reprise/run";
import { latestCalls, pastCallOf } from "../speculation/past-calls.ts";

const SEARCH_TIMEOUT_MS = 20_000;
const LEARNER_WAIT_MS = 2000;

/** Searches for the tasks that a new requirement needs, in the light of what the run has done. Changes nothing. */
export async function proposeTasks(
  messenger: Messenger,
  state: RunState,
  requirement: string,
): Promise<Suggestion> {
  if (requirement.trim() === "" || requirement.length > PREDICTION_INTENT_CHARS_MAX) {
    const message = `A requirement is some text of at most ${PREDICTION_INTENT_CHARS_MAX} characters.`;
    throw new RefusedError("invalid_command", message);
  }
  const tasks = taskListOf(state) ?? [];
  // A code task's value is not its call's, so only a tool task can stand for a call.
  const taskOf = ({ step }: CallState): string | undefined =>
    tasks.find(({ id, tool }) => id === step && tool !== undefined)?.id;
  const request = {
    tenant: state.submission.tenant,
    intent: requirement,
    finished: latestCalls(state, ({ outcome }) => outcome?.kind === "value").map((call) => ({
      ...pastCallOf(call),
      task: taskOf(call),
    })),
    takenIds: tasks.map(({ id }) => id),
  };
  try {
    const waiting = { timeoutMs: SEARCH_TIMEOUT_MS, retryForMs: LEARNER_WAIT_MS };
    return await messenger.ask(predictionQueries.suggest, request, waiting);
  } catch (error) {
    if (!(error instanceof NoReplyError)) throw error;
    throw new RefusedError(
      "unavailable",
      "The learner is away, so nothing can be proposed. Give the tasks yourself.",
    );
  }
}
