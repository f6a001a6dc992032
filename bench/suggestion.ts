// Suggested workflows against labelled ones.    npm run bench -- suggestion FOLDER [--cross-validate]
import { parseArgs } from "node:util";
import { type Classifiers, PRIOR_CLASSIFIERS } from "../services/learner/src/suggestion/classifiers.ts";
import { corpusOf } from "../services/learner/src/suggestion/corpus.ts";
import type { Corpus } from "../services/learner/src/suggestion/query-analysis.ts";
import { suggest } from "../services/learner/src/suggestion/suggest.ts";
import { clausesWithVectors } from "../services/learner/src/training/training-data.ts";
import { trainClassifiers } from "../services/learner/src/training/training-job.ts";
import { embed, embedTools, withVectors } from "./support/cached-embedder.ts";
import { crossValidation, grouped, loadTaskSet, mean, rounded, type Task } from "./support/task-set.ts";

interface Answer extends Pick<Task, "tools" | "links"> {
  readonly confidence?: number;
}

const CONFIDENCE_STEP = 0.2;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { "cross-validate": { type: "boolean" } },
});
const set = loadTaskSet(positionals[0]);
const tools = (await embedTools(set.tools)).map((tool) => ({
  ...tool,
  effect: tool.annotations?.readOnlyHint ? ("read" as const) : ("write" as const),
}));

async function prepare(tasks: readonly Task[]) {
  const prepared = [];
  for (const task of await withVectors(tasks)) {
    const clauses = await clausesWithVectors(task, { embed }, "bulk");
    prepared.push({ ...task, clauses, links: task.links ?? [], operations: [] });
  }
  return prepared;
}
type Prepared = Awaited<ReturnType<typeof prepare>>[number];

function suggested({ intent, vector, clauses }: Prepared, corpus: Corpus, classifiers: Classifiers): Answer {
  const context = { corpus, classifiers, isRelevant: () => true };
  const { tasks, confidence } = suggest({ intent, vector, clauses }, context);
  const toolOf = new Map(tasks.map(({ id, tool }) => [id, tool!]));
  const links = tasks.flatMap(({ tool, dependsOn = [] }) =>
    dependsOn.map((id) => [toolOf.get(id)!, tool!] as const),
  );
  return { tools: [...toolOf.values()], links, confidence };
}

function f1(given: readonly unknown[], wanted: readonly unknown[]): number {
  const [ours, theirs] = [new Set(given.map(String)), new Set(wanted.map(String))];
  return (2 * ours.intersection(theirs).size) / (ours.size + theirs.size);
}

const results: { method: string; task: Task; answer: Answer }[] = [];
for (const split of values["cross-validate"]
  ? crossValidation(grouped([...set.train, ...set.test]))
  : [set]) {
  const history = await prepare(split.train);
  const [cold, taught] = [corpusOf(tools, []), corpusOf(tools, history)];
  const fitted = trainClassifiers({ tools, history });
  for (const task of await prepare(split.test)) {
    const answers = {
      "copy the nearest task": taught.pastRuns.near(task)[0]?.run ?? { tools: [] },
      "no history": suggested(task, cold, PRIOR_CLASSIFIERS),
      "history, before training": suggested(task, taught, PRIOR_CLASSIFIERS),
      "history, trained": suggested(task, taught, fitted),
    };
    for (const [method, answer] of Object.entries(answers)) results.push({ method, task, answer });
  }
}

function scores(some: typeof results): Record<string, number> {
  const linked = some.filter(({ task }) => task.links?.length);
  const confidences = some.flatMap(({ answer }) => answer.confidence ?? []);
  return {
    "node-F1": rounded(mean(some.map(({ task, answer }) => f1(answer.tools, task.tools)))),
    "link-F1": rounded(mean(linked.map(({ task, answer }) => f1(answer.links ?? [], task.links ?? [])))),
    ...(confidences.length > 0 && { confidence: rounded(mean(confidences)) }),
  };
}

const bySource = Map.groupBy(results, ({ task }) => task.source);
for (const [source, some] of [...bySource, ...(bySource.size > 1 ? [["all", results] as const] : [])]) {
  const byMethod = [...Map.groupBy(some, ({ method }) => method)];
  console.log(`${set.name}, ${source ?? "all"}: ${some.length / byMethod.length} tasks`);
  console.table(Object.fromEntries(byMethod.map(([method, each]) => [method, scores(each)])));
}

console.log("Calibration: the mean confidence, and the node-F1 that was reached");
const offered = results.filter(({ answer }) => answer.confidence);
const bands = Map.groupBy(offered, ({ method, answer }) => {
  const floor = Math.floor(answer.confidence! / CONFIDENCE_STEP) * CONFIDENCE_STEP;
  return `${method}, from ${floor.toFixed(1)}`;
});
const rows = [...bands].map(([band, each]) => [band, { tasks: each.length, ...scores(each) }] as const);
console.table(Object.fromEntries(rows.sort(([a], [b]) => a.localeCompare(b))));
