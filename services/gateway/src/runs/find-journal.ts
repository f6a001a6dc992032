import { noSuchRun, runId, type RunRef } from "@reprise/contracts";
import type { Journal, Journals } from "@reprise/journal";

/** An id that could not be a run's never reaches a subject. */
export function refOf(tenant: string, run: string): RunRef {
  if (!runId.safeParse(run).success) throw noSuchRun(run);
  return { tenant, run };
}

export async function findJournal(journals: Journals, tenant: string, run: string): Promise<Journal> {
  const journal = await journals.load(refOf(tenant, run));
  if (!journal) throw noSuchRun(run);
  return journal;
}
