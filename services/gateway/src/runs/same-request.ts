import { personOf, RefusedError, type Submission } from "@reprise/contracts";
import type { Control } from "@reprise/control";

/** Refuses a request whose idempotency key names a run that cannot stand for it. */
export async function checkIsSameRequest(
  control: Control,
  first: Submission,
  now: Submission,
): Promise<void> {
  const conflict = (why: string): RefusedError =>
    new RefusedError(
      "idempotency_conflict",
      `The idempotency key belongs to run ${first.run}, ${why}. Use a new key.`,
    );
  if (first.requestDigest !== now.requestDigest) throw conflict("whose request was different");
  if (personOf(first.by) === personOf(now.by)) return;
  // With each person's own rights, the same program reads other data and makes other writes.
  const catalogue = await control.catalogue.current(now.tenant);
  if (catalogue.some(({ perPerson }) => perPerson)) throw conflict("which another person started");
}
