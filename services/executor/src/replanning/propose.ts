// Searches for the tools and tasks that a new need calls for, in the light of what the run has done. Changes nothing.
import { type AskOptions, type Messenger, NoReplyError } from "@reprise/bus";
import {
  learnerQueries,
  PREDICTION_INTENT_CHARS_MAX,
  predictionQueries,
  RefusedError,
  type Suggestion,
  type Trigger,
} from "@reprise/contracts";
import { type CallState, REQUEST_TRIGGER, type RunState, taskListOf } from "@reprise/run";
import type { Json } from "@reprise/util/json";
import { matchesPattern } from "../calls/policy-check.ts";
import { latestCalls, pastCallOf } from "../speculation/past-calls.ts";

const TOOLS_MAX = 5;
const QUERY_CHARS_MAX = 2000;
/** After this, a learner that is starting ranks tools by their words. */
const EMBEDDINGS_WAIT_MS = 1000;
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

function isInScope({ scope }: RunState, tool: string): boolean {
  return scope?.some((pattern) => matchesPattern(pattern, tool)) ?? true;
}

async function findTools(
  messenger: Messenger,
  state: RunState,
  need: Need,
  waiting: AskOptions,
): Promise<string[]> {
  const intent = need.requirement.slice(0, QUERY_CHARS_MAX);
  const request = { tenant: state.submission.tenant, intent, limit: TOOLS_MAX, waitMs: EMBEDDINGS_WAIT_MS };
  const found = await messenger.ask(learnerQueries.discover, request, waiting).catch(() => undefined);
  return found?.tools.map(({ id }) => id).filter((id) => isInScope(state, id)) ?? [];
}

const noTasks = (rationale: string): Suggestion => ({
  tasks: [],
  missing: [],
  code: "",
  confidence: 0,
  rationale,
  alternatives: [],
});

/** Tasks that the run may not call would only fail. */
async function suggest(
  messenger: Messenger,
  state: RunState,
  need: Need,
  waiting: AskOptions,
): Promise<Suggestion> {
  const request = suggestionRequest(state, need.requirement);
  const { alternatives, ...first } = await messenger.ask(predictionQueries.suggest, request, waiting);
  const [best, ...others] = [first, ...alternatives].filter(
    ({ tasks, capability }) =>
      capability !== undefined || tasks.every(({ tool }) => tool === undefined || isInScope(state, tool)),
  );
  return best ? { ...best, alternatives: others } : noTasks("What would serve is outside this run's tools.");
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
    const need = { trigger: REQUEST_TRIGGER, requirement };
    const [tools, suggestion] = await Promise.all([
      findTools(messenger, state, need, WHEN_ASKED),
      suggest(messenger, state, need, WHEN_ASKED),
    ]);
    return { ...need, tools, ...suggestion } as Json;
  } catch (error) {
    if (!(error instanceof NoReplyError)) throw error;
    throw new RefusedError(
      "unavailable",
      "The learner is away, so nothing can be proposed. Give the tasks yourself.",
    );
  }
}

/** It never fails, since the trigger alone is worth knowing. It is short, since nobody asked to read it. */
export async function proposeUnasked(messenger: Messenger, state: RunState, need: Need): Promise<Json> {
  const [tools, { tasks, missing, confidence, rationale }] = await Promise.all([
    findTools(messenger, state, need, WHEN_UNASKED),
    suggest(messenger, state, need, WHEN_UNASKED).catch(() =>
      noTasks("The learner drafted no tasks in time."),
    ),
  ]);
  return { ...need, tools, tasks, missing, confidence, rationale } as Json;
}
