// One append to a conversation's subject. Its head says enough to list the conversation without folding it.
import { type ChatEvent, chatEvent } from "@reprise/contracts";
import { parseJson } from "@reprise/util/json";
import { z } from "zod";
import { awaitedRun, type ConversationState } from "./state.ts";

const FORMAT = 1;

const batch = z.object({
  format: z.literal(FORMAT, "This conversation was written by a newer Reprise"),
  /** The hand-off whose handler takes the next step. It stays unacknowledged until there is none to take. */
  driver: z.string(),
  status: z.enum(["running", "completed", "failed"]),
  awaits: z.string().optional(),
  events: z.array(chatEvent).min(1),
});
export type Batch = z.infer<typeof batch>;

export function encodeBatch(events: readonly ChatEvent[], after: ConversationState, driver: string): string {
  const status = after.at(-1)?.ended?.status ?? "running";
  return JSON.stringify({ format: FORMAT, driver, status, awaits: awaitedRun(after), events });
}

export function decodeBatch(payload: string): Batch {
  return batch.parse(parseJson(payload));
}
