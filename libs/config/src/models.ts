import { z } from "zod";

/** An OpenAI-compatible endpoint. */
const model = z.strictObject({
  url: z.url({ protocol: /^https?$/ }),
  model: z.string().min(1),
  apiKey: z.string().optional(),
  headers: z.record(z.string(), z.string()).default({}),
  timeoutMs: z.number().int().positive().optional(),
});
export type ModelEntry = z.infer<typeof model>;

export const models = z.record(z.string(), model);
