// Erasing a run, and deleting a tenant.
import { z } from "zod";
import { instant, nameOf, principal, runId, tenantId } from "../identity.ts";
import { RefusedError } from "../refusal.ts";

export const erasure = z.object({
  run: runId,
  erasedAt: instant,
  erasedBy: principal,
  /** The runs that held a copy of its data, and were erased with it. */
  copies: z.array(runId).optional(),
});
export type Erasure = z.infer<typeof erasure>;

/** A run that holds data of the run `of`. */
export const runCopy = z.object({ run: runId, of: runId, hasEnded: z.boolean() });
export type RunCopy = z.infer<typeof runCopy>;

export const importErasure = z
  .strictObject({ ids: z.array(z.string()).min(1).max(1000).optional(), all: z.literal(true).optional() })
  .refine(({ ids, all }) => (ids === undefined) !== (all === undefined), "Give either ids or all");

/** The tombstone is found only by the run's id, so the tenant's changes list it too. */
export const erasureEvent = z.object({ type: z.literal("run.erased"), by: principal, run: runId });

/** A handler that meets it has nothing left to do, and its hand-off is dropped. */
export class ErasedRunError extends RefusedError {
  constructor({ run, erasedAt, erasedBy }: Erasure) {
    const when = new Date(erasedAt).toISOString();
    super(
      "not_found",
      `Run ${run} was erased by ${nameOf(erasedBy)} at ${when}. An idempotency key that it had cannot be used again.`,
    );
  }
}

/** They are kept under the default tenant, since nothing of a deleted one is. `deletion` is unique to each. */
export const deletionEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("tenant.deleting"), by: principal, tenant: tenantId, deletion: z.string() }),
  z.object({ type: z.literal("tenant.deleted"), tenant: tenantId }),
  z.object({ type: z.literal("tenant.remade"), by: principal, tenant: tenantId }),
]);
export type DeletionEvent = z.infer<typeof deletionEvent>;

export const tenantDeletion = z.object({ id: tenantId, status: z.enum(["deleting", "deleted"]) });
export type TenantDeletion = z.infer<typeof tenantDeletion>;
