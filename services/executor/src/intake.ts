// Where compiled and refused programs enter their journals.
import {
  type Plan,
  type RunError,
  type RunEvent,
  RUNTIME_VERSION,
  type Submission,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";
import type { Engine } from "./run/engine.ts";
import type { RunKeeper } from "./run-keeper.ts";
import { scopeOf } from "./scope.ts";
import { needsExecutor, wake } from "./wake.ts";

const ATTEMPTS_MAX = 10;

function refusal(error: RunError): RunEvent {
  return { type: "run.concluded", at: Date.now(), outcome: { status: "failed", error } };
}

async function planned({ context }: Engine, submission: Submission, plan: Plan): Promise<RunEvent> {
  const scope = await scopeOf(context, submission);
  if ("error" in scope) return refusal(scope.error);
  return { type: "run.planned", at: Date.now(), plan, scope: scope.patterns, runtime: RUNTIME_VERSION };
}

interface Taker {
  readonly engine: Engine;
  readonly keeper: Pick<RunKeeper, "expect">;
}

async function admit(
  { engine, keeper }: Taker,
  submission: Submission,
  makeEvent: () => Promise<RunEvent>,
): Promise<void> {
  const { journals, context } = engine;
  const journal = (await journals.load(submission)) ?? (await journals.open(submission, await makeEvent()));
  // Another request took this idempotency key first.
  if (journal.state.submission.requestDigest !== submission.requestDigest) return;
  while (journal.state.plans.length === 0 && !journal.state.outcome) {
    if (!(await journals.append(journal, [await makeEvent()]))) await journals.refresh(journal);
  }
  if (!needsExecutor(journal.state)) return;
  keeper.expect(journal);
  await wake(context.messenger, journal.state, { isRelay: true });
}

/** A plan that keeps failing to get in fails its run, which would otherwise be `running` for ever. */
export async function admitPlan(
  taker: Taker,
  submission: Submission,
  plan: Plan,
  attempt: number,
): Promise<void> {
  try {
    await admit(taker, submission, () => planned(taker.engine, submission, plan));
  } catch (error) {
    if (attempt < ATTEMPTS_MAX) throw error;
    const message = `The run could not be started in ${attempt} tries. ${String(error)}`;
    await admit(taker, submission, async () => refusal({ name: "Error", message }));
  }
}

/** The analyzer cannot know of a server that is still being listed, so an unknown name is looked up once more. */
export function admitRefusal(
  taker: Taker,
  submission: Submission,
  error: RunError,
  attempt: number,
): Promise<void> {
  const { source } = submission;
  const mayBeKnownNow = error.name === UNKNOWN_NAME_ERROR && attempt < ATTEMPTS_MAX;
  return admit(taker, submission, async () => {
    if (!mayBeKnownNow || (source.kind !== "code" && source.kind !== "tasks")) return refusal(error);
    const compiled = await taker.engine.compiler.compile(submission, source);
    return compiled.kind === "compiled"
      ? planned(taker.engine, submission, compiled.plan)
      : refusal(compiled.error);
  });
}
