// Searches for the tools and tasks that a new need calls for, in the light of what the run has done. Changes nothing.
import { type AskOptions, type Messenger, NoReplyError } from "@reprise/bus";
import {
  learnerQueries,
  PREDICTION_INTENT_CHARS_MAX,
  predictionQueries,
  RefusedError,
  type Trigger,
} from "@reprise/contracts";
import { type CallState, REQUEST_TRIGGER, type RunState, taskListOf } from "@reprise/run";
import type { Json } from "@reprise/util/json";
import { matchesPattern } from "../calls/policy-check.ts";
import { latestCalls, pastCallOf } from "../speculation/past-calls.ts";

const TOOLS_MAX = 5;
const QUERY_CHARS_MAX = 2000;
const WHEN_ASKED = { timeoutMs: 20_000, retryForMs: 2000 };
/** The run, or the command that changes its context, is held up for this long at most. */
const WHEN_UNASKED = { timeoutMs: 5000, retryForMs: 1000 };

export interface Need {
  readonly trigger: Trigger;
  /** In words, to search by. */
  readonly requirement: string;
}

function suggestionRequest(state: RunState, intent: string) {
  const tasks = taskListOf(state) ?? [];
  // A code task's value is not its call's, so only a tool task can stand for a call.
  const taskOf = ({ step }: CallState): string | undefined =>
    tasks.find(({ id, tool }) => id === step && tool !== undefined)?.id;
  return {
    tenant: state.submission.tenant,
    intent,
    finished: latestCalls(state, ({ outcome }) => outcome?.kind === "value").map((call) => ({
      ...pastCallOf(call),
      task: taskOf(call),
    })),
    takenIds: tasks.map(({ id }) => id),
  };
}

async function search(messenger: Messenger, state: RunState, need: Need, waiting: AskOptions): Promise<Json> {
  const { scope, submission } = state;
  const query = { tenant: submission.tenant, intent: need.requirement.slice(0, QUERY_CHARS_MAX) };
  const [suggestion, found] = await Promise.all([
    messenger.ask(predictionQueries.suggest, suggestionRequest(state, need.requirement), waiting),
    messenger.ask(learnerQueries.discover, { ...query, limit: TOOLS_MAX }, waiting),
  ]);
  const isInScope = (id: string): boolean => scope?.some((pattern) => matchesPattern(pattern, id)) ?? true;
  return { ...need, tools: found.tools.map(({ id }) => id).filter(isInScope), ...suggestion } as Json;
}

/** For a `replan` without tasks. */
export async function proposeOnRequest(
  messenger: Messenger,
  state: RunState,
  requirement: string,
): Promise<Json> {
  if (requirement.trim() === "" || requirement.length > PREDICTION_INTENT_CHARS_MAX) {
    const message = `A requirement is some text of at most ${PREDICTION_INTENT_CHARS_MAX} characters.`;
    throw new RefusedError("invalid_command", message);
  }
  try {
    return await search(messenger, state, { trigger: REQUEST_TRIGGER, requirement }, WHEN_ASKED);
  } catch (error) {
    if (!(error instanceof NoReplyError)) throw error;
    throw new RefusedError(
      "unavailable",
      "The learner is away, so nothing can be proposed. Give the tasks yourself.",
    );
  }
}

/** It never fails: without the learner, the trigger alone is worth knowing. */
export function proposeUnasked(messenger: Messenger, state: RunState, need: Need): Promise<Json> {
  return search(messenger, state, need, WHEN_UNASKED).catch(() => ({
    ...need,
    tools: [],
    tasks: [],
    missing: [],
    rationale: "The learner did not answer, so no tools were searched for.",
  }));
}
