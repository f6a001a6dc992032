// All that is trained for one tenant, as a function from plain data to plain data, so that a worker can run it.
import { threadCpuMs } from "@reprise/util/cpu-time";
import type { Query } from "../retrieval/ranker.ts";
import {
  canEvaluate,
  type Evaluation,
  evaluateChallenger,
  rerankerOf,
  type EvaluationResult,
} from "../shgat/evaluation.ts";
import { buildHypergraph, type LabeledTrace, type HypergraphInput } from "../shgat/hypergraph.ts";
import type { Reranker } from "../shgat/reranker.ts";
import { fitClassifiers, type Classifiers, PRIOR_CLASSIFIERS } from "../suggestion/classifiers.ts";
import { corpusOf, type KnownTool, rankerOf, relevanceBy } from "../suggestion/corpus.ts";
import type { PastRun } from "../suggestion/past-runs.ts";

export interface TrainingRun extends PastRun {
  readonly operations: readonly string[];
  /** Given for those that the classifiers are to be fitted to. */
  readonly clauses?: readonly Query[] | undefined;
}

export interface TrainingJob extends Omit<HypergraphInput, "tools"> {
  readonly tools: readonly KnownTool[];
  /** Oldest first. */
  readonly history: readonly TrainingRun[];
  readonly live?: Evaluation["live"];
  /** Of CPU time, for SHGAT's gradient steps. So a busy machine trains the same model, only later. */
  readonly budgetMs: number;
}

export interface TrainedModels {
  readonly classifiers: Classifiers;
  /** The challenger if it won, or else the live model with its tools encoded anew. */
  readonly reranker?: Reranker | undefined;
  readonly evaluation?: Omit<EvaluationResult, "challenger"> | undefined;
}

/** With fewer, the priors are the better guide. */
export const EXAMPLES_MIN = 30;
export const PAST_RUNS_MAX = 4000;

export function baseRankerOver(tools: readonly KnownTool[]): Evaluation["baseRanker"] {
  return (known) => {
    const relevance = relevanceBy(rankerOf(tools, known));
    return (example) =>
      [...relevance(example)].map(([id, score]) => ({ id, score })).sort((a, b) => b.score - a.score);
  };
}

export function trainClassifiers({ tools, history }: Pick<TrainingJob, "tools" | "history">): Classifiers {
  const pastRuns = history.slice(-PAST_RUNS_MAX);
  const examples = pastRuns.filter(
    (work): work is TrainingRun & { clauses: Query[] } => work.clauses !== undefined,
  );
  if (examples.length < EXAMPLES_MIN) return PRIOR_CLASSIFIERS;
  return fitClassifiers(examples, (hidden) => {
    const left = new Set<PastRun>(pastRuns).difference(new Set(hidden));
    return corpusOf(tools, [...left]);
  });
}

function trainRanker(job: TrainingJob): Omit<TrainedModels, "classifiers"> {
  const tools = job.tools.flatMap(({ id, vector }) => (vector ? [{ id, vector }] : []));
  if (tools.length === 0) return {};
  const inventory = { tools, operations: job.operations, capabilities: job.capabilities };
  const examples = job.history.filter(
    (work): work is TrainingRun & LabeledTrace => work.vector !== undefined,
  );
  const deadline = threadCpuMs() + job.budgetMs;
  const isOutOfTime = (): boolean => threadCpuMs() > deadline;
  const evaluation = {
    inventory,
    examples,
    baseRanker: baseRankerOver(job.tools),
    live: job.live,
    isOutOfTime,
  };

  const outcome = canEvaluate(examples) ? evaluateChallenger(evaluation) : undefined;
  const model = outcome?.wins ? outcome.challenger : job.live;
  return {
    reranker: model && rerankerOf(model, inventory, buildHypergraph(inventory, examples)),
    evaluation: outcome && { wins: outcome.wins, heldOut: outcome.heldOut, quality: outcome.quality },
  };
}

export function runTrainingJob(job: TrainingJob): TrainedModels {
  return { classifiers: trainClassifiers(job), ...trainRanker(job) };
}
