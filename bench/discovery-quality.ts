// How well discovery ranks on a labelled set, and what its thresholds keep and drop.
// `discovery-quality FOLDER` scores dev. With `--cross-validate` it scores all tasks, five folds in turn.
import { MINILM_THRESHOLDS } from "../services/learner/src/embedding/model-profile.ts";
import { dot32 } from "../services/learner/src/embedding/vectors.ts";
import { blendParts, partsOfIntent } from "../services/learner/src/retrieval/parts.ts";
import { type Query, Ranker } from "../services/learner/src/retrieval/ranker.ts";
import { keepRelevant } from "../services/learner/src/retrieval/relevance.ts";
import { topicOf } from "../services/learner/src/text/topic.ts";
import { embedTools, withVectors } from "./support/cached-embedder.ts";
import { crossValidation, grouped, loadTaskSet, mean, rounded, type Task } from "./support/task-set.ts";

const TOP = 5;
const UNRELATED_TOOLS = 15;
const PAIRED_TASKS_MAX = 600;

type Labeled = Task & Query & { parts: Query[]; alternatives?: Record<string, string[]> };

const [folder, flag] = process.argv.slice(2);
const set = loadTaskSet(folder);
const tools = await embedTools(set.tools);

async function withParts(tasks: readonly Task[]): Promise<(Labeled & { vector: Float32Array })[]> {
  const all = [];
  for (const task of await withVectors(tasks)) {
    all.push({ ...task, parts: await withVectors(partsOfIntent(task.intent).map((intent) => ({ intent }))) });
  }
  return all;
}

function withoutModel(task: Labeled): Labeled {
  return { ...task, vector: undefined, parts: task.parts.map(({ intent }) => ({ intent })) };
}

function discover(ranker: Ranker, task: Labeled, threshold = MINILM_THRESHOLDS.tool): string[] {
  const scores = blendParts(
    ranker.score(task),
    task.parts.map((part) => ranker.score(part)),
  );
  const ranked = ranker.ids.map((id, at) => ({ id, score: scores[at]! })).sort((a, b) => b.score - a.score);
  return keepRelevant(ranked, { ranker, query: task, parts: task.parts, threshold, limit: TOP }).map(
    ({ id }) => id,
  );
}

function ndcg(found: string[], { tools: wanted, alternatives = {} }: Labeled): number {
  const gain = (rank: number): number => (rank >= 0 && rank < TOP ? 1 / Math.log2(rank + 2) : 0);
  const ranks = wanted.map((tool) =>
    found.findIndex((id) => id === tool || alternatives[tool]?.includes(id)),
  );
  return mean(ranks.map(gain)) / mean(wanted.map((_, rank) => gain(rank)));
}

const isCrossValidated = flag === "--cross-validate";
const scores: Record<string, number[]> = {};
for (const split of isCrossValidated ? crossValidation(grouped([...set.train, ...set.test])) : [set]) {
  const ranker = new Ranker(tools);
  const test = await withParts(split.test);
  for (const stage of ["cold", "taught"]) {
    const taught = stage === "taught" ? split.train : [];
    for (const task of await withVectors(taught.map((each) => ({ ...each, intent: topicOf(each.intent) }))))
      ranker.learn(task);
    for (const task of test) {
      (scores[`${stage}, no model`] ??= []).push(ndcg(discover(ranker, withoutModel(task)), task));
      (scores[stage] ??= []).push(ndcg(discover(ranker, task), task));
    }
  }
}
console.log(`${set.name}, ${isCrossValidated ? "cross-validated" : "dev"}`);
console.table(Object.entries(scores).map(([stage, all]) => ({ stage, "nDCG@5": rounded(mean(all)) })));

// Thresholds are always judged on train.
const tasks = await withParts(
  set.train.filter((_, at) => at % Math.ceil(set.train.length / PAIRED_TASKS_MAX) === 0),
);
const whole = new Ranker(tools);
const unrelated = tasks.map((task, at) => {
  const others = tools.filter(({ id }) => !task.tools.includes(id));
  const step = Math.floor(others.length / UNRELATED_TOOLS) || 1;
  return new Ranker(others.filter((_, index) => (index + at) % step === 0).slice(0, UNRELATED_TOOLS));
});
console.table(
  [0, 0.2, 0.25, 0.3, 0.35].map((threshold) => ({
    "tool threshold": threshold,
    "cold nDCG@5": rounded(mean(tasks.map((task) => ndcg(discover(whole, task, threshold), task)))),
    [`finds nothing among ${UNRELATED_TOOLS} other tools`]: rounded(
      mean(tasks.map((task, at) => Number(discover(unrelated[at]!, task, threshold).length === 0))),
    ),
  })),
);

const jobOf = (task: Task): string => task.tools.toSorted().join();
const pairs = tasks.flatMap((a, at) =>
  tasks.slice(0, at).map((b) => ({ isSameJob: jobOf(a) === jobOf(b), cosine: dot32(a.vector, b.vector) })),
);
const passing = (isSameJob: boolean, threshold: number): number =>
  rounded(
    mean(
      pairs.filter((pair) => pair.isSameJob === isSameJob).map(({ cosine }) => Number(cosine >= threshold)),
    ),
  );
console.table(
  [0.5, 0.6, 0.7, 0.8].map((threshold) => ({
    "capability threshold": threshold,
    "pairs with the same tools that pass": passing(true, threshold),
    "other pairs that pass": passing(false, threshold),
  })),
);
