// An export is JSON Lines: a header, one line for each run, and a trailer that shows that nothing was cut off.
import { z } from "zod";
import { instant, runId, tenantId } from "../identity.ts";

export const EXPORT_FORMAT = 1;

const exportHeader = z.object({
  kind: z.literal("reprise.export"),
  format: z.number(),
  tenant: tenantId,
  exportedAt: instant,
  /** The period in which the runs were submitted: from `from`, and before `to`. */
  from: instant.optional(),
  to: instant.optional(),
});

/** `batches` is the journal exactly as it was stored, hashed and signed. */
export const exportedRun = z.object({ kind: z.literal("run"), run: runId, batches: z.array(z.string()) });
export type ExportedRun = z.infer<typeof exportedRun>;

const exportTrailer = z.object({
  kind: z.literal("end"),
  runs: z.number(),
  /** The pages of the tenant's ledger, as they were stored. Only the export of a period has them. */
  ledger: z.array(z.string()).optional(),
});

export const exportLine = z.discriminatedUnion("kind", [exportHeader, exportedRun, exportTrailer]);
export type ExportLine = z.infer<typeof exportLine>;

/** Whether a period's runs are all there, going by the tenant's ledger. */
export const completenessReport = z.object({
  isComplete: z.boolean(),
  tenant: tenantId,
  from: instant.optional(),
  to: instant.optional(),
  /** Runs that are there, with a sound journal. */
  present: z.number(),
  /** Those of them that have not ended, and so are not signed. */
  unfinished: z.number(),
  /** Those of them that the ledger does not list yet. */
  unlisted: z.number(),
  expired: z.number(),
  erased: z.array(runId),
  /** Listed, not there, and with no record of a removal. */
  missing: z.array(runId),
  /** What is wrong with the ledger, or with a journal. */
  faults: z.array(z.string()),
  /** The hash of the ledger's last page. A later check that is given it notices a ledger that was cut back. */
  head: z.string().optional(),
  signedBy: z.string().optional(),
});
export type CompletenessReport = z.infer<typeof completenessReport>;
