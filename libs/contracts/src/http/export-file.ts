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

const exportTrailer = z.object({ kind: z.literal("end"), runs: z.number() });

export const exportLine = z.discriminatedUnion("kind", [exportHeader, exportedRun, exportTrailer]);
export type ExportLine = z.infer<typeof exportLine>;
