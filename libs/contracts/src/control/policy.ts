// The rules over a server's tools, as the configuration file and the API both take them.
import { z } from "zod";
import { effect } from "./catalogue.ts";

export const approvalMode = z.enum(["auto", "writes", "hil", "deny"]);
export type ApprovalMode = z.infer<typeof approvalMode>;

const RULES_MAX = 50;

/** `when` is in CEL, over `args`. Whoever loads or saves a policy checks it, with `checkRules`. */
const argumentRule = z.strictObject({ when: z.string(), approvalMode });
export type ArgumentRule = z.infer<typeof argumentRule>;

const toolPolicy = z.strictObject({
  approvalMode: approvalMode.optional(),
  effect: effect.optional(),
  /** The first that holds for a call decides, and one that errs asks. */
  rules: z.array(argumentRule).max(RULES_MAX).optional(),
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

export const serverPolicy = z.strictObject({
  approvalMode: approvalMode.default("hil"),
  tools: z.record(z.string(), toolPolicy).default({}),
});
export type ServerPolicy = z.infer<typeof serverPolicy>;

/** A copy carries the version that it was made from, so that saving it cannot erase a later change. */
export const policyRequest = serverPolicy.extend({ version: z.string().optional() });

export const policyView = z.object({
  server: z.string(),
  /** What the configuration file says. Where both speak, the stricter holds. */
  file: serverPolicy.optional(),
  /** What an admin has set. */
  own: serverPolicy.extend({ version: z.string() }).optional(),
  /** Of `own`, also when there is none. */
  version: z.string(),
});
export type PolicyView = z.infer<typeof policyView>;

/** One view for each of the tenant's servers. */
export const policyListing = z.object({ servers: z.array(policyView), version: z.string() });
export type PolicyListing = z.infer<typeof policyListing>;
