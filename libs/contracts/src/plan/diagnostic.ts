import { z } from "zod";
import { runError } from "../outcome.ts";

/** What checking a program against its tools' types found. In a task list it has a task in place of a line. */
export const diagnostic = runError.pick({ message: true, line: true, column: true, task: true }).extend({
  /** An error is a certain mistake. A hint is a doubt, and never stops a run. */
  severity: z.enum(["error", "hint"]),
});
export type Diagnostic = z.infer<typeof diagnostic>;
