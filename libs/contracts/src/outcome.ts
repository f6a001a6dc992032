import { z } from "zod";
import { json } from "./json.ts";
import type { Limits } from "./limits.ts";

/** Lines and columns count from 1, in the text as submitted. */
export const position = z.object({ line: z.number(), column: z.number() });
export type Position = z.infer<typeof position>;

export const runError = z.object({
  name: z.string(),
  message: z.string(),
  line: z.number().optional(),
  column: z.number().optional(),
  /** The task of a task list in which the error arose. */
  task: z.string().optional(),
  details: json.optional(),
});
export type RunError = z.infer<typeof runError>;

/** What a call gives the program: a value to return or an error to throw. */
export const callOutcome = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("value"), value: json }),
  /** `result` is the whole MCP result of a raw call that the tool itself failed. */
  z.object({ kind: z.literal("error"), error: runError, result: json.optional() }),
]);
export type CallOutcome = z.infer<typeof callOutcome>;

export const runOutcome = z.discriminatedUnion("status", [
  z.object({ status: z.literal("completed"), result: json }),
  z.object({ status: z.literal("failed"), error: runError }),
  z.object({ status: z.literal("aborted"), error: runError }),
]);
export type RunOutcome = z.infer<typeof runOutcome>;

/** The one wording for a passed limit, so that the message always names the key to change. */
export function limitError(key: keyof Limits, limit: number, what: string): RunError {
  return { name: "LimitError", message: `${what} (limits.${key} is ${limit}).` };
}
