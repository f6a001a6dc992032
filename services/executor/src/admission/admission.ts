// Where compiled and refused programs enter their journals.
import {
  type Plan,
  type RunError,
  type RunEvent,
  RUNTIME_VERSION,
  type Submission,
  UNKNOWN_NAME_ERROR,
} from "@reprise/contracts";
import type { Journals } from "@reprise/journal";
import type { Compiler } from "@reprise/platform/compiling";
import type { RunWorker } from "../lifecycle/run-worker.ts";
import { needsExecutor, wake } from "../lifecycle/wake.ts";
import { inherit } from "../mending/inherit.ts";
import { type ScopeDependencies, scopeOf } from "./scope.ts";

const ATTEMPTS_MAX = 10;

interface Dependencies extends ScopeDependencies {
  readonly journals: Journals;
  readonly compiler: Compiler;
  readonly worker: Pick<RunWorker, "expect">;
}

function refusal(error: RunError): RunEvent[] {
  return [{ type: "run.concluded", at: Date.now(), outcome: { status: "failed", error } }];
}

export class Admission {
  readonly #dependencies: Dependencies;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
  }

  /** A plan that keeps failing to get in fails its run, which would otherwise be `running` for ever. */
  async admitPlan(submission: Submission, plan: Plan, attempt: number): Promise<void> {
    try {
      await this.#admit(submission, () => this.#planned(submission, plan));
    } catch (error) {
      if (attempt < ATTEMPTS_MAX) throw error;
      const message = `The run could not be started in ${attempt} tries. ${String(error)}`;
      await this.#admit(submission, async () => refusal({ name: "Error", message }));
    }
  }

  /** The analyzer cannot know of a server that is still being listed, so an unknown name is looked up once more. */
  admitRefusal(submission: Submission, error: RunError, attempt: number): Promise<void> {
    const { source } = submission;
    const mayBeKnownNow = error.name === UNKNOWN_NAME_ERROR && attempt < ATTEMPTS_MAX;
    return this.#admit(submission, async () => {
      if (!mayBeKnownNow || (source.kind !== "code" && source.kind !== "tasks")) return refusal(error);
      const { compiler } = this.#dependencies;
      const compiled = await compiler.compile(submission, source);
      if (compiled.kind === "refused") return refusal(compiled.error);
      const mistake = submission.check ? await compiler.refusalOf(submission, source) : undefined;
      return mistake ? refusal(mistake) : this.#planned(submission, compiled.plan);
    });
  }

  async #planned(submission: Submission, plan: Plan): Promise<RunEvent[]> {
    const scope = await scopeOf(this.#dependencies, submission);
    if ("error" in scope) return refusal(scope.error);
    const { continues } = submission;
    const inherited = continues && (await inherit(this.#dependencies.journals, submission, continues));
    const at = Date.now();
    const planned: RunEvent = {
      type: "run.planned",
      at,
      plan,
      scope: scope.patterns,
      runtime: RUNTIME_VERSION,
    };
    return inherited ? [planned, { ...inherited, at }] : [planned];
  }

  async #admit(submission: Submission, makeEvents: () => Promise<RunEvent[]>): Promise<void> {
    const { journals, messenger, worker } = this.#dependencies;
    const journal =
      (await journals.load(submission)) ?? (await journals.open(submission, ...(await makeEvents())));
    // Another request took this idempotency key first.
    if (journal.state.submission.requestDigest !== submission.requestDigest) return;
    while (journal.state.plans.length === 0 && !journal.state.outcome) {
      if (!(await journals.append(journal, await makeEvents()))) await journals.refresh(journal);
    }
    if (!needsExecutor(journal.state)) return;
    worker.expect(journal);
    await wake(messenger, journal.state, { isRelay: true });
  }
}
