import type { Messenger } from "@reprise/bus";
import { handOffs, type RunError, type Submission } from "@reprise/contracts";
import { messageOf } from "@reprise/util/errors";
import type { Logger } from "../logging.ts";
import type { HandOffDelivery } from "../nest/decorators.ts";

/** After this many deliveries of a run that did not get through, it is refused. */
export const COMPILE_ATTEMPTS_MAX = 5;

export interface StageDependencies {
  readonly messenger: Messenger;
  readonly logger: Logger;
}

/** Requests with one key and different bodies name one run, and any of them may be the one that opens it. */
export function dedupeIdOf(
  { run, requestDigest }: Submission,
  outcome: "built" | "optimized" | "refused",
): string {
  return `${run}.${requestDigest}.${outcome}`;
}

/**
 * Runs one compiler stage for a run. `stage` publishes the next hand-off, or gives the reason why the program
 * cannot run. A stage that keeps failing, or keeps killing its process, ends in a refusal too, so no run is stranded.
 */
export async function compileHandOff(
  { messenger, logger }: StageDependencies,
  submission: Submission,
  { attempt, stopping }: Pick<HandOffDelivery, "attempt" | "stopping">,
  stage: () => Promise<RunError | undefined>,
): Promise<void> {
  const { tenant, run } = submission;
  let error: RunError | undefined;
  try {
    error = attempt > COMPILE_ATTEMPTS_MAX ? gaveUp("each attempt was cut short") : await stage();
  } catch (thrown) {
    if (attempt < COMPILE_ATTEMPTS_MAX || stopping.aborted) throw thrown;
    logger.error({ tenant, run, err: thrown }, "Gave up compiling a program");
    error = gaveUp(messageOf(thrown));
  }
  if (!error) return;
  const dedupeId = dedupeIdOf(submission, "refused");
  await messenger.handOff(handOffs.codeRefused, { tenant, submission, error }, { dedupeId });
}

function gaveUp(reason: string): RunError {
  const message = `The program could not be compiled in ${COMPILE_ATTEMPTS_MAX} attempts: ${reason}`;
  return { name: "InternalError", message };
}
