import { z } from "zod";

const share = z.number().min(0).max(1);

const embeddings = z
  .strictObject({
    /** A name on Hugging Face or, with `url`, at that endpoint. */
    model: z.string().min(1).default("Xenova/all-MiniLM-L6-v2"),
    /** A folder that holds an ONNX model and its tokenizer.json. Nothing is then fetched. */
    folder: z.string().min(1).optional(),
    /** The base of an OpenAI-compatible API, such as `http://127.0.0.1:11434/v1`. */
    url: z.url({ protocol: /^https?$/ }).optional(),
    apiKey: z.string().optional(),
    pooling: z.enum(["mean", "cls"]).optional(),
    /** The cosine below which a tool, or a capability, has nothing to do with an intent. */
    toolThreshold: share.optional(),
    capabilityThreshold: share.optional(),
  })
  .refine(({ folder, url }) => folder === undefined || url === undefined, "Give either folder or url");
export type EmbeddingSettings = z.infer<typeof embeddings>;

const promotion = z.strictObject({
  automatic: z.boolean().default(true),
  minRuns: z.number().int().positive().default(3),
  minSuccessRate: share.default(0.8),
  /** Success rate times recency. */
  minConfidence: share.default(0.7),
  /** Recency halves with each such period since the last success. */
  halfLifeDays: z.number().positive().default(30),
});
export type PromotionSettings = z.infer<typeof promotion>;

export const learning = z.strictObject({
  embeddings: z.union([z.literal("off"), embeddings]).prefault({}),
  promotion: promotion.prefault({}),
});
