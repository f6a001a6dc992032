// All that is trained for one tenant, as a function from plain data to plain data, so that a worker can run it.
import { canJudge, holdContest, type Contest, rerankerOf, type Verdict } from "./shgat/contest.ts";
import { buildHypergraph, type Example, type Inventory } from "./shgat/hypergraph.ts";
import type { Reranker } from "./shgat/reranker.ts";
import { fitJudgement, type Judgement, PRIOR_JUDGEMENT } from "./suggest/judgement.ts";
import { knowledgeOf, type KnownTool, rankerOf, relevanceBy } from "./suggest/knowledge.ts";
import type { Phrase, Precedent } from "./suggest/precedents.ts";

export interface PastWork extends Precedent {
  readonly operations: readonly string[];
  /** Given for those that the judgement is to be fitted to. */
  readonly clauses?: readonly Phrase[] | undefined;
}

export interface TrainingJob extends Omit<Inventory, "tools"> {
  readonly tools: readonly KnownTool[];
  /** Oldest first. */
  readonly history: readonly PastWork[];
  readonly live?: Contest["live"];
  /** For SHGAT's gradient steps. */
  readonly budgetMs: number;
}

export interface Trained {
  readonly judgement: Judgement;
  /** The challenger if it won, or else the live model with its tools placed anew. */
  readonly reranker?: Reranker | undefined;
  readonly verdict?: Omit<Verdict, "challenger"> | undefined;
}

/** With fewer, the priors are the better guide. */
export const LESSONS_MIN = 30;
export const PRECEDENTS_MAX = 4000;

export function baseRankerOver(tools: readonly KnownTool[]): Contest["baseRanker"] {
  return (memory) => {
    const relevance = relevanceBy(rankerOf(tools, memory));
    return (example) =>
      [...relevance(example)].map(([id, score]) => ({ id, score })).sort((a, b) => b.score - a.score);
  };
}

export function trainJudgement({ tools, history }: Pick<TrainingJob, "tools" | "history">): Judgement {
  const precedents = history.slice(-PRECEDENTS_MAX);
  const lessons = precedents.filter(
    (work): work is PastWork & { clauses: Phrase[] } => work.clauses !== undefined,
  );
  if (lessons.length < LESSONS_MIN) return PRIOR_JUDGEMENT;
  return fitJudgement(lessons, (hidden) => {
    const left = new Set<Precedent>(precedents).difference(new Set(hidden));
    return knowledgeOf(tools, [...left]);
  });
}

function trainRanker(job: TrainingJob): Omit<Trained, "judgement"> {
  const tools = job.tools.flatMap(({ id, vector }) => (vector ? [{ id, vector }] : []));
  if (tools.length === 0) return {};
  const inventory = { tools, operations: job.operations, capabilities: job.capabilities };
  const examples = job.history.filter((work): work is PastWork & Example => work.vector !== undefined);
  const deadline = performance.now() + job.budgetMs;
  const isOutOfTime = (): boolean => performance.now() > deadline;
  const contest = { inventory, examples, baseRanker: baseRankerOver(job.tools), live: job.live, isOutOfTime };

  const outcome = canJudge(examples) ? holdContest(contest) : undefined;
  const model = outcome?.wins ? outcome.challenger : job.live;
  return {
    reranker: model && rerankerOf(model, inventory, buildHypergraph(inventory, examples)),
    verdict: outcome && { wins: outcome.wins, heldOut: outcome.heldOut, quality: outcome.quality },
  };
}

export function runTrainingJob(job: TrainingJob): Trained {
  return { judgement: trainJudgement(job), ...trainRanker(job) };
}
