// What executors ask the one among them that holds a run. Each has an inbox of its own on the bus.
import { handOffs, type Query, runRef } from "@reprise/contracts";
import { z } from "zod";

export const steering = z.discriminatedUnion("kind", [
  handOffs.hilDecision.message.extend({ kind: z.literal("answer") }),
  handOffs.checkpointAnswered.message.extend({ kind: z.literal("model") }),
  handOffs.runCommand.message.extend({ kind: z.literal("command") }),
]);
export type Steering = z.infer<typeof steering>;

const request = runRef.extend({ steering: steering.optional() });
export type HolderRequest = z.infer<typeof request>;

/** Without `steering` it only asks whether the run is held. With it, true means that the steering is journalled. */
export function holderQuery(executor: string): Query<HolderRequest, boolean> {
  return { name: `executor.holder-${executor}`, request, reply: z.boolean() };
}
