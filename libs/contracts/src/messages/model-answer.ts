// What a model says at a guided run's checkpoint, in place of an agent.
import { z } from "zod";

const REASON_CHARS_MAX = 2000;

/** The `id` under which a model's answers are journalled. */
export const modelPrincipalId = (model: string): string => `model:${model}`;

export const modelAnswer = z.object({
  action: z.enum(["approve", "reject"]),
  confidence: z.number().min(0).max(1),
  reason: z.string().trim().min(1).max(REASON_CHARS_MAX),
});
export type ModelAnswer = z.infer<typeof modelAnswer>;

export const modelOutcome = z.discriminatedUnion("kind", [
  /** `commands` is how many the run had received when it was shown to the model. */
  z.object({ kind: z.literal("answered"), answer: modelAnswer, commands: z.number() }),
  z.object({ kind: z.literal("failed"), reason: z.string() }),
]);
export type ModelOutcome = z.infer<typeof modelOutcome>;

export const shownModelAnswer = modelAnswer.extend({
  decision: z.string(),
  layer: z.number(),
  model: z.string(),
  /** Its confidence was below the run's threshold, so the answer did not stand. */
  passedToPerson: z.boolean().optional(),
});
export type ShownModelAnswer = z.infer<typeof shownModelAnswer>;
