// From a tenant's view to the plain data that training and suggestion work on.
import { pathOfTool } from "@reprise/util/tool-names";
import type { Embedder, Priority } from "../embedding/embedder.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import { stepsOfIntent } from "../retrieval/parts.ts";
import type { Query } from "../retrieval/ranker.ts";
import { splitIdentifier, toolText } from "../text/tool-text.ts";
import { EXAMPLES_MIN, type TrainingRun, type TrainingJob } from "./training-job.ts";

const HISTORY_MAX = 10_000;
const EXAMPLES_MAX = 300;
const OPERATIONS_MAX = 200;

/** The work that succeeded, oldest first, with the tools that are still offered. */
export function historyOf(view: TenantView, limit: number): TrainingRun[] {
  return view.episodes
    .filter(({ success, tools }) => success && tools.some((tool) => view.offers(tool)))
    .slice(-limit)
    .map(({ id, intent, tools, links, operations }) => ({
      id,
      intent,
      vector: view.vectorOf(intent),
      tools: tools.filter((tool) => view.offers(tool)),
      links,
      operations,
    }));
}

/** The clauses have vectors only if the whole has one, so that their scores can be compared. */
export async function clausesWithVectors(
  whole: Query,
  embedder: Pick<Embedder, "embed">,
  priority: Priority,
): Promise<Query[]> {
  const texts = stepsOfIntent(whole.intent);
  if (texts.length <= 1) return [{ intent: whole.intent, vector: whole.vector }];
  const vectors = whole.vector && (await embedder.embed(texts, priority));
  return texts.map((intent, at) => ({ intent, vector: vectors?.[at] }));
}

/** Adds clauses to the latest run of each of the latest intents. */
async function withClauses(history: readonly TrainingRun[], embedder: Embedder): Promise<TrainingRun[]> {
  const latest = new Map(history.map((work) => [work.intent, work]));
  const examples = new Set(history.filter((work) => latest.get(work.intent) === work).slice(-EXAMPLES_MAX));
  if (examples.size < EXAMPLES_MIN) return [...history];
  const all: TrainingRun[] = [];
  for (const work of history) {
    all.push(
      examples.has(work) ? { ...work, clauses: await clausesWithVectors(work, embedder, "bulk") } : work,
    );
  }
  return all;
}

export async function trainingDataOf(
  view: TenantView,
  embedder: Embedder,
): Promise<Omit<TrainingJob, "live" | "budgetMs">> {
  const history = historyOf(view, HISTORY_MAX).filter(({ intent }) => intent !== "");
  const names = [...new Set(history.flatMap(({ operations }) => operations))].slice(0, OPERATIONS_MAX);
  const texts = names.map((name) => splitIdentifier(pathOfTool(name).at(-1)!));
  const vectors = texts.length > 0 ? await embedder.embed(texts, "bulk") : undefined;
  return {
    history: await withClauses(history, embedder),
    tools: view.tools.map((tool) => ({
      // A schema may hold an exact integer, which cannot be sent to a worker. Training reads no numbers.
      ...(JSON.parse(JSON.stringify(tool)) as typeof tool),
      text: toolText(tool),
      vector: view.toolVector(tool.id),
    })),
    operations: vectors?.map((vector, at) => ({ id: names[at]!, vector })) ?? [],
    capabilities: view.capabilities.flatMap(({ name, intent, tools, uses }) => {
      const vector = view.vectorOf(intent);
      return vector
        ? [{ id: `cap:${name}`, vector, members: [...tools, ...uses.map((used) => `cap:${used}`)] }]
        : [];
    }),
  };
}
