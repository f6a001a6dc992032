import { CONTINUATION_ERROR, type EventOf, RefusedError, type RunRef } from "@reprise/contracts";
import type { Journals } from "@reprise/journal";
import { inheritanceFrom } from "@reprise/run";

type Inherited = Omit<EventOf<"run.continued">, "at"> | Omit<EventOf<"run.concluded">, "at">;

/** Claims the earlier run and copies its writes. If it cannot be had, the new run fails and says why. */
export async function inherit(
  { continuations }: Journals,
  { tenant, run }: RunRef,
  earlier: string,
): Promise<Inherited> {
  try {
    const target = await continuations.target({ tenant, run: earlier });
    await continuations.claim(target.submission, run);
    return inheritanceFrom(target);
  } catch (error) {
    if (!(error instanceof RefusedError)) throw error;
    const failure = { name: CONTINUATION_ERROR, message: error.message };
    return { type: "run.concluded", outcome: { status: "failed", error: failure } };
  }
}
