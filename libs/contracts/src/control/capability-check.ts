import { z } from "zod";
import { instant } from "../identity.ts";

/** What came of type-checking and previewing a capability. */
export const capabilityCheck = z.object({
  at: instant,
  /** `inconclusive`: nothing was found wrong, but something kept the check from its end. */
  outcome: z.enum(["passed", "broken", "inconclusive"]),
  /** Why it did not pass. */
  message: z.string().optional(),
  line: z.number().optional(),
  /**
   * The most that was shown to hold: the code fits its tools' schemas, or its preview also reached the end, or that
   * preview also left no call unsent.
   */
  verified: z.enum(["nothing", "types", "preview", "run"]),
  /** A server that it needs was down, so it is checked again when that is back. */
  awaitsServer: z.boolean().optional(),
  /** Somebody has asked for this check or an earlier one, which lets an imported capability be previewed. */
  wasAskedFor: z.boolean().optional(),
  /** A digest of the code that was checked, and of its tools' definitions and policy. */
  basis: z.string(),
});
export type CapabilityCheck = z.infer<typeof capabilityCheck>;

export const checkReport = z.object({
  name: z.string(),
  version: z.number(),
  /** As the check has left it. */
  status: z.enum(["active", "degraded", "disabled"]),
  check: capabilityCheck,
});
export type CheckReport = z.infer<typeof checkReport>;

/** Why it did not pass, with the line. */
export function problemOfCheck({ message = "", line }: CapabilityCheck): string {
  return line === undefined ? message : `Line ${line}: ${message}`;
}
