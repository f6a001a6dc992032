import { z } from "zod";
import { runId } from "../identity.ts";
import { json, jsonObject } from "../json.ts";

/** A write that an earlier run left standing, or may have. One that failed or was undone is not among them. */
export const earlierWrite = z.object({
  /** The run that sent it, and its call's id there. */
  run: runId,
  call: z.string(),
  tool: z.string(),
  args: jsonObject,
  /** What the program asked for, if someone edited the call. */
  requestedArgs: jsonObject.optional(),
  status: z.enum(["made", "in_doubt", "perhaps_undone"]),
  /** Absent while it is in doubt. A decision holds only a preview. */
  result: json.optional(),
  /** `result` is the whole MCP result. */
  raw: z.boolean().optional(),
  /** It was in doubt, and a person said that it had happened. */
  wasResolved: z.boolean().optional(),
});
export type EarlierWrite = z.infer<typeof earlierWrite>;

/** The name of the error of a run that cannot continue the one that it names. */
export const CONTINUATION_ERROR = "ContinuationError";
