// Where compiled and refused programs enter their journals.
import { NoReplyError } from "@reprise/bus";
import {
  learnerQueries,
  type Plan,
  type RunError,
  type RunEvent,
  RUNTIME_VERSION,
  type Submission,
} from "@reprise/contracts";
import type { Engine } from "./run/engine.ts";
import { needsExecutor, wake } from "./wake.ts";

const DISCOVERED_TOOLS_MAX = 10;
const LEARNER_PATIENCE_MS = 30_000;

function refusal(error: RunError): RunEvent {
  return { type: "run.concluded", at: Date.now(), outcome: { status: "failed", error } };
}

async function discoverScope(
  { context }: Engine,
  { tenant, intent }: Submission,
): Promise<string[] | RunError> {
  if (!intent) return { name: "Error", message: `The option tools: "discovered" needs an intent.` };
  try {
    const request = { tenant, intent, limit: DISCOVERED_TOOLS_MAX };
    const found = await context.messenger.ask(learnerQueries.discover, request, {
      patienceMs: LEARNER_PATIENCE_MS,
    });
    const ids = [...found.tools.map((tool) => tool.id), ...found.capabilities.flatMap(({ tools }) => tools)];
    return [...new Set(ids)];
  } catch (error) {
    if (!(error instanceof NoReplyError)) throw error;
    const message = `The learner is away, so no tools could be discovered. List them in the option "tools" instead.`;
    return { name: "Error", message };
  }
}

async function planned(engine: Engine, submission: Submission, plan: Plan): Promise<RunEvent> {
  const { tools } = submission.options;
  const scope = tools === "discovered" ? await discoverScope(engine, submission) : tools;
  if (scope && !Array.isArray(scope)) return refusal(scope);
  return { type: "run.planned", at: Date.now(), plan, scope, runtime: RUNTIME_VERSION };
}

async function admit(
  engine: Engine,
  submission: Submission,
  makeEvent: () => Promise<RunEvent>,
): Promise<void> {
  const { journals, context } = engine;
  const journal = (await journals.load(submission)) ?? (await journals.open(submission));
  // Another request took this idempotency key first.
  if (journal.state.submission.requestDigest !== submission.requestDigest) return;
  while (journal.state.plans.length === 0 && !journal.state.outcome) {
    if (!(await journals.append(journal, [await makeEvent()]))) await journals.refresh(journal);
  }
  if (needsExecutor(journal.state)) await wake(context.messenger, journal.state);
}

export function admitPlan(engine: Engine, submission: Submission, plan: Plan): Promise<void> {
  return admit(engine, submission, () => planned(engine, submission, plan));
}

export function admitRefusal(engine: Engine, submission: Submission, error: RunError): Promise<void> {
  return admit(engine, submission, async () => refusal(error));
}
