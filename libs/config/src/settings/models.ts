// The keys `models` and `chat`: which models answer, and how.
import { z } from "zod";

/** Node's `fetch` waits no longer for a reply. */
const TIMEOUT_MS_MAX = 300_000;
const TURNS_MAX = 50;

const positive = z.number().int().positive();
const turns = positive.max(TURNS_MAX);
const words = z.array(z.string().regex(/[\p{L}\p{N}]/u, "Expected a word"));
const headerValue = z.string().regex(/^[\t -~]*$/, "A header can hold only printable ASCII");
const listOf = (text: string): string[] => text.split(/,\s*/);

const ANALYSIS_WORDS =
  listOf(`analy*, compar*, why, debug*, audit, audits, auditing, in detail, detailed, in depth,
  explain*, diagnos*, investigat*, evaluat*, review*, root cause, step by step, pros and cons, trade-off*,
  pourquoi, débog*, audite*, en détail, détaillé*, en profondeur, expliqu*, enquêt*, évalu*, examin*,
  étape par étape`);

const TOOL_WORDS = listOf(`SQL, database*, file, files, folder*, directory, directories, pipeline*, run, runs,
  query, queries, execut*, base de données, bases de données, fichier*, dossier*, répertoire*, requête*,
  lance, lancer, lancez`);

function hasNoPassword(url: string): boolean {
  const parsed = URL.parse(url);
  return !parsed?.username && !parsed?.password;
}

/** An OpenAI-compatible endpoint. */
const model = z.strictObject({
  url: z.url({ protocol: /^https?$/ }).refine(hasNoPassword, "Give credentials in apiKey or headers"),
  model: z.string().min(1),
  apiKey: z.string().trim().pipe(headerValue).optional(),
  headers: z
    .record(z.string().regex(/^[\w-]+$/, "Expected letters, digits, - and _"), headerValue)
    .default({}),
  timeoutMs: positive.max(TIMEOUT_MS_MAX).default(120_000),
  /** `text` describes the tools in the prompt, for a model or server that takes no `tools`. */
  toolCalls: z.enum(["native", "text"]).default("native"),
  /** What a prompt is cut to fit. */
  contextChars: positive.min(4000).default(24_000),
  /** The context that the server gives the model, for prompt and reply together. */
  contextTokens: positive.min(2048).optional(),
  /** Added to each request, such as `temperature`. */
  parameters: z.record(z.string(), z.unknown()).default({}),
});
export type ModelEntry = z.infer<typeof model>;

export const models = z.record(z.string(), model);

export const chat = z.strictObject({
  /** Names of models by category, in the order in which they are tried. `default` is for every other. */
  routing: z.record(z.string(), z.array(z.string()).min(1)).default({}),
  classifier: z
    .strictObject({
      reflexiveCategories: words.default(["code", "archi", "ia", "sec"]),
      simpleCategories: words.default(["meta", "media", "default"]),
      analysisWords: words.default(ANALYSIS_WORDS),
      longChars: positive.default(120),
      toolWords: words.default(TOOL_WORDS),
    })
    .prefault({}),
  turns: z
    .strictObject({
      answer: turns.default(8),
      research: turns.default(4),
      analysis: turns.default(3),
      review: turns.default(2),
    })
    .prefault({}),
  /** How many tools one search finds. */
  tools: positive.max(64).default(6),
  /** How long after a start a search waits for the learner, before it ranks tools by their words alone. */
  learnerWaitMs: z.number().int().nonnegative().max(30_000).default(10_000),
  /** How much of one result a model is shown. */
  resultChars: positive.min(500).max(100_000).default(6000),
  /** How many conversations one agent works on at once. */
  slots: positive.default(16),
});
export type ChatSettings = z.infer<typeof chat>;

export interface ModelSettings {
  readonly models: Readonly<Record<string, ModelEntry>>;
  readonly chat: ChatSettings;
}

export function checkRouting(settings: ModelSettings, context: z.RefinementCtx): void {
  for (const [category, names] of Object.entries(settings.chat.routing)) {
    for (const name of names.filter((one) => !Object.hasOwn(settings.models, one))) {
      const message = `There is no "${name}" under models`;
      context.addIssue({ code: "custom", path: ["chat", "routing", category], message });
    }
  }
}
