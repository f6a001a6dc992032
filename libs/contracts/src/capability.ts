import { z } from "zod";
import { runId } from "./identity.ts";
import { json } from "./json.ts";

export const capabilityParameter = z.object({
  name: z.string(),
  type: z.string(),
  /** Absent when the caller must give a value. */
  default: json.optional(),
});
export type CapabilityParameter = z.infer<typeof capabilityParameter>;

/** A stored program. Its code reads each parameter from `args`. */
export const capability = z.object({
  name: z.string(),
  version: z.number().int().positive(),
  intent: z.string(),
  code: z.string(),
  tools: z.array(z.string()),
  parameters: z.array(capabilityParameter),
  /** Only an active one is matched to an intent; a disabled one cannot be called either. */
  status: z.enum(["active", "degraded", "disabled"]),
  fromRun: runId,
});
export type Capability = z.infer<typeof capability>;
