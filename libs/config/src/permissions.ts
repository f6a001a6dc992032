import { effect } from "@reprise/contracts";
import { z } from "zod";

export const approvalMode = z.enum(["auto", "writes", "hil", "deny"]);
export type ApprovalMode = z.infer<typeof approvalMode>;

const toolPolicy = z.strictObject({
  approvalMode: approvalMode.optional(),
  effect: effect.optional(),
  /** How old a result that was fetched early may be when the program comes to use it. */
  staleOkMs: z.number().int().positive().optional(),
  /** How long a read's result may answer the same call again. */
  cacheTtlMs: z.number().int().positive().optional(),
  /** The tools whose calls void the cached results. */
  invalidationTriggers: z
    .array(z.string().regex(/^[^:]+:./, "Expected a tool's id, as server:tool"))
    .optional(),
});
export type ToolPolicy = z.infer<typeof toolPolicy>;

const serverPolicy = z.strictObject({
  approvalMode: approvalMode.default("hil"),
  tools: z.record(z.string(), toolPolicy).default({}),
});
export type ServerPolicy = z.infer<typeof serverPolicy>;

export const permissions = z.record(z.string(), serverPolicy);
export type Permissions = z.infer<typeof permissions>;
