import { noSuchRun, type RunView, type Submission } from "@reprise/contracts";
import type { Journals } from "@reprise/journal";
import { maySteer } from "../access/permissions.ts";

/** Refuses at once what an executor would only fail. Of two requests that both pass, the executor's claim picks one. */
export async function checkContinues({ continuations }: Journals, submission: Submission): Promise<void> {
  const { tenant, run, by, continues } = submission;
  if (continues === undefined) return;
  const target = (await continuations.target({ tenant, run: continues })).submission;
  if (!maySteer(by, target)) throw noSuchRun(continues);
  await continuations.check(target, run);
}

/** An ended run's journal is sealed, so it cannot say what came after it. */
export async function continuedBy(
  { continuations }: Journals,
  tenant: string,
  { id, endedAt }: RunView,
): Promise<Pick<RunView, "continuedBy">> {
  const successor = endedAt === undefined ? undefined : await continuations.successorOf({ tenant, run: id });
  return successor === undefined ? {} : { continuedBy: successor };
}
