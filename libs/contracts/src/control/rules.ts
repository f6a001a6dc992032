// Rules on a call's arguments, as journals and listings show them.
import { z } from "zod";
import { instant } from "../identity.ts";

/** The rule that gave a call its verdict. */
export const decidingRule = z.object({
  source: z.enum(["file", "tenant", "approver"]),
  /** Its place among the tool's rules there, counting from 1. An approver's has none. */
  number: z.number().optional(),
  when: z.string(),
  /** Why it could not be judged, and so asked. */
  error: z.string().optional(),
});
export type DecidingRule = z.infer<typeof decidingRule>;

/** Allows the calls of a tool that `when` holds for. */
export const drawnRule = z.object({ tool: z.string(), when: z.string() });
export type DrawnRule = z.infer<typeof drawnRule>;

/** A drawn rule that an approver has saved. */
export const rememberedRule = drawnRule.extend({ id: z.string(), expiresAt: instant.optional() });
export type RememberedRule = z.infer<typeof rememberedRule>;
