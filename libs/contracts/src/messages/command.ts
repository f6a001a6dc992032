import { z } from "zod";
import { jsonObject } from "../json.ts";
import { listedTask } from "./submission.ts";

export const command = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("abort"), reason: z.string().max(2000).optional() }),
  z.strictObject({ type: z.literal("pause") }),
  z.strictObject({ type: z.literal("resume") }),
  z.strictObject({ type: z.literal("inject_task"), task: listedTask }),
  z.strictObject({ type: z.literal("skip_layer"), layer: z.number().int().nonnegative() }),
  z.strictObject({ type: z.literal("skip_task"), task: z.string() }),
  /** `task` is a task of a task list, or the id of a call that waits for approval. `args` replace the old ones. */
  z.strictObject({ type: z.literal("modify_args"), task: z.string(), args: jsonObject }),
  z.strictObject({
    type: z.literal("update_state"),
    messages: z.array(jsonObject).optional(),
    context: jsonObject.optional(),
  }),
  /** Adds the tasks that the caller accepted for a new requirement. `replace` also drops all that has not started. */
  z.strictObject({
    type: z.literal("replan"),
    requirement: z.string().min(1),
    tasks: z.array(listedTask).optional(),
    replace: z.boolean().optional(),
  }),
]);
export type Command = z.infer<typeof command>;
