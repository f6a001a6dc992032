import type { Messenger } from "@reprise/bus";
import { type Config, defaultTimeZone } from "@reprise/config";
import {
  ErasedRunError,
  executorQueries,
  hasRole,
  noSuchRun,
  type Preview,
  type Principal,
  RefusedError,
} from "@reprise/contracts";
import type { Journals } from "@reprise/journal";
import { decisionToPreview } from "@reprise/run";
import { maySteer } from "../access/permissions.ts";
import type { QuotaEnforcer } from "../quotas/quota-enforcer.ts";
import { checkContinues } from "./continuing.ts";
import type { RecentJournals } from "./recent-journals.ts";
import { type ParsedRunRequest, runIdFor, submissionOf } from "./submission.ts";

/** An executor ends a preview after 20 s, but may have to wait for the compiler first. */
const EXECUTOR_WAIT = { retryForMs: 10_000, timeoutMs: 45_000 };

interface Dependencies extends Pick<Config, "limits" | "timeZone"> {
  readonly messenger: Messenger;
  readonly journals: Journals;
  readonly recent: RecentJournals;
  readonly quotas: QuotaEnforcer;
}

/** Shows what a run or a program would do. Neither is changed by it. */
export class Previews {
  constructor(private readonly deps: Dependencies) {}

  async ofDecision(by: Principal, run: string, decision: string): Promise<Preview> {
    const { messenger, journals, recent, quotas } = this.deps;
    const journal = await recent.find(by.tenant, run);
    if (!maySteer(by, journal.state.submission)) throw noSuchRun(run);
    if (!hasRole(by, "approver"))
      throw new RefusedError("forbidden", "Only an approver can preview a decision.");
    decisionToPreview(journal.state, decision);
    await quotas.admitRequest(by.tenant);
    const { preview, offer } = await messenger.ask(
      executorQueries.preview,
      { ...journal.ref, decision },
      EXECUTOR_WAIT,
    );
    await journals.offers.keep(journal.ref, offer);
    // If the run was erased meanwhile, nothing else would remove what has just been stored.
    await journals.refresh(journal).catch(async (error: unknown) => {
      if (error instanceof ErasedRunError) await journals.offers.discard(journal.ref);
      throw error;
    });
    return preview;
  }

  async dryRun(by: Principal, request: ParsedRunRequest): Promise<Preview> {
    const { messenger, journals, quotas, limits } = this.deps;
    const { tenant } = by;
    const run = runIdFor(tenant, undefined);
    const timeZone = defaultTimeZone(this.deps);
    const submission = submissionOf(request, { run, by, at: Date.now(), limits, timeZone });
    await checkContinues(journals, submission);
    return quotas.admitDryRun(submission, () =>
      messenger.ask(executorQueries.dryRun, { tenant, submission }, EXECUTOR_WAIT),
    );
  }
}
