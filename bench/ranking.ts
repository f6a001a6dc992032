// What each part of ranking adds, on a labelled set's dev tasks.    npm run bench -- ranking FOLDER
import type { Scored } from "../services/learner/src/retrieval/relevance.ts";
import { fit, ndcg, rankAll, rerankerOf } from "../services/learner/src/shgat/evaluation.ts";
import { buildHypergraph, type LabeledTrace } from "../services/learner/src/shgat/hypergraph.ts";
import { rerank } from "../services/learner/src/shgat/reranker.ts";
import { initialWeights, type Weights } from "../services/learner/src/shgat/weights.ts";
import { baseRankerOver, runTrainingJob } from "../services/learner/src/training/training-job.ts";
import { embedTools, withVectors } from "./support/cached-embedder.ts";
import { loadTaskSet, mean, rounded, type Task } from "./support/task-set.ts";

const set = loadTaskSet(process.argv[2]);
const tools = await embedTools(set.tools);
const examplesOf = (tasks: readonly Task[]) =>
  withVectors(tasks.map((task) => ({ ...task, links: task.links ?? [], operations: [] })));
const [examples, questions] = [await examplesOf(set.train), await examplesOf(set.test)];
const inventory = { tools, operations: [], capabilities: [] };
const graph = buildHypergraph(inventory, examples);

function measure(rank: (question: LabeledTrace) => readonly Scored[]): Record<string, number> {
  const answers = questions.map((question) => ({ wanted: question.tools, ranked: rank(question) }));
  const recall = (cutOff: number): number =>
    mean(
      answers.map(
        ({ wanted, ranked }) =>
          ranked.slice(0, cutOff).filter(({ id }) => wanted.includes(id)).length / wanted.length,
      ),
    );
  const quality = mean(answers.map(({ wanted, ranked }) => ndcg(ranked, wanted)));
  return { "recall@1": rounded(recall(1)), "recall@5": rounded(recall(5)), "nDCG@5": rounded(quality) };
}

function alone(weights: Weights): Record<string, number> {
  const reranker = rerankerOf({ weights, share: 1 }, inventory, graph);
  return measure((question) => rankAll(reranker, question));
}

function trained(messagePassing: boolean): Record<string, number> {
  const before = process.cpuUsage();
  const weights = fit({ inventory, examples, isOutOfTime: () => false }, messagePassing);
  const cpuSeconds = Math.round(process.cpuUsage(before).user / 1e6);
  return { ...alone(weights), cpuSeconds };
}

const cold = baseRankerOver(tools)([]);
const discovery = baseRankerOver(tools)(examples);
const { reranker, evaluation } = runTrainingJob({ ...inventory, history: examples, budgetMs: Infinity });

console.log(`${set.name}: ${tools.length} tools, taught ${examples.length} tasks, asked ${questions.length}`);
console.table({
  lexical: measure(({ intent }) => cold({ intent } as LabeledTrace)),
  cosine: alone(initialWeights(tools[0]!.vector.length)),
  trained: trained(false),
  "trained, with message passing": trained(true),
  "discovery without SHGAT": measure(discovery),
  "discovery as served": measure((question) =>
    reranker ? rerank(reranker, question.vector, discovery(question)) : discovery(question),
  ),
});
console.log("The evaluation of the challenger:", evaluation ?? "too few traces for one");
