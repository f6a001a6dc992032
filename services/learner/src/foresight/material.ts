// From the learner's memory to the plain data that foresight works on.
import { pathOfTool } from "@reprise/util/tool-names";
import { spellOut, toolText } from "../discovery/tool-text.ts";
import type { Embedder, Priority } from "../embedding/embedder.ts";
import type { Memory } from "../memory/memory.ts";
import { clausesOf } from "./suggest/clauses.ts";
import type { Phrase } from "./suggest/precedents.ts";
import { LESSONS_MIN, type PastWork, type TrainingJob } from "./training-job.ts";

const HISTORY_MAX = 10_000;
const LESSONS_MAX = 300;
const OPERATIONS_MAX = 200;

/** The work that succeeded, oldest first, with the tools that are still offered. */
export function historyOf(memory: Memory, limit: number): PastWork[] {
  return memory.episodes
    .filter(({ success, tools }) => success && tools.some((tool) => memory.offers(tool)))
    .slice(-limit)
    .map(({ intent, tools, links, operations }) => ({
      intent,
      vector: memory.vectorOf(intent),
      tools: tools.filter((tool) => memory.offers(tool)),
      links,
      operations,
    }));
}

/** The clauses have vectors only if the whole has one, so that their scores can be compared. */
export async function clausesWithVectors(
  whole: Phrase,
  embedder: Pick<Embedder, "embed">,
  priority: Priority,
): Promise<Phrase[]> {
  const texts = clausesOf(whole.intent);
  if (texts.length <= 1) return [{ intent: whole.intent, vector: whole.vector }];
  const vectors = whole.vector && (await embedder.embed(texts, priority));
  return texts.map((intent, at) => ({ intent, vector: vectors?.[at] }));
}

/** Adds clauses to the latest run of each of the latest intents. */
async function withLessons(history: readonly PastWork[], embedder: Embedder): Promise<PastWork[]> {
  const latest = new Map(history.map((work) => [work.intent, work]));
  const lessons = new Set(history.filter((work) => latest.get(work.intent) === work).slice(-LESSONS_MAX));
  if (lessons.size < LESSONS_MIN) return [...history];
  const all: PastWork[] = [];
  for (const work of history) {
    all.push(
      lessons.has(work) ? { ...work, clauses: await clausesWithVectors(work, embedder, "bulk") } : work,
    );
  }
  return all;
}

export async function materialOf(
  memory: Memory,
  embedder: Embedder,
): Promise<Omit<TrainingJob, "live" | "budgetMs">> {
  const history = historyOf(memory, HISTORY_MAX).filter(({ intent }) => intent !== "");
  const names = [...new Set(history.flatMap(({ operations }) => operations))].slice(0, OPERATIONS_MAX);
  const texts = names.map((name) => spellOut(pathOfTool(name).at(-1)!));
  const vectors = texts.length > 0 ? await embedder.embed(texts, "bulk") : undefined;
  return {
    history: await withLessons(history, embedder),
    tools: memory.tools.map((tool) => ({
      // A schema may hold an exact integer, which cannot be sent to a worker. Training reads no numbers.
      ...(JSON.parse(JSON.stringify(tool)) as typeof tool),
      text: toolText(tool),
      vector: memory.toolVector(tool.id),
    })),
    operations: vectors?.map((vector, at) => ({ id: names[at]!, vector })) ?? [],
    capabilities: memory.capabilities.flatMap(({ name, intent, tools, uses }) => {
      const vector = memory.vectorOf(intent);
      return vector
        ? [{ id: `cap:${name}`, vector, members: [...tools, ...uses.map((used) => `cap:${used}`)] }]
        : [];
    }),
  };
}
