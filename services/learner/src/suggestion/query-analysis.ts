import type { FinishedCall } from "@reprise/contracts";
import type { Query } from "../retrieval/ranker.ts";
import { type Action, actionsOf } from "../text/actions.ts";
import { keywordsOf } from "../text/words.ts";
import type { Neighbor, PastRunIndex } from "./past-runs.ts";
import type { ToolSignature } from "./tool-signature.ts";

/** Discovery's score for each tool, on the scale of a cosine. */
type Relevance = ReadonlyMap<string, number>;

/** All that a tenant's suggestions are made from. */
export interface Corpus {
  readonly tools: ReadonlyMap<string, ToolSignature>;
  readonly pastRuns: PastRunIndex;
  relevance(query: Query): Relevance;
}

export interface SuggestionQuery extends Query {
  readonly clauses: readonly Query[];
  readonly finished?: readonly FinishedCall[] | undefined;
}

/** How the tools answer one query. */
interface ToolScores {
  readonly scores: Relevance;
  /** The best few, best first, each with the probability that it is the one meant. */
  readonly leaders: ReadonlyMap<string, number>;
  readonly best: number;
}

/** A request, held against what is known. */
export interface QueryAnalysis {
  readonly whole: ToolScores;
  readonly clauses: readonly (ToolScores & { readonly text: string; readonly actions: readonly Action[] })[];
  readonly neighbors: readonly Neighbor[];
  readonly words: ReadonlySet<string>;
  readonly finished: ReadonlySet<string>;
  /** The words in the results of the finished calls. */
  readonly found: ReadonlySet<string>;
}

const LEADERS_MAX = 10;
/** A tool that scores lower by this much is 1/e as likely to be the one meant. */
const SCORE_SCALE = 0.05;
const RESULT_CHARS_MAX = 4000;
const RESULTS_MAX = 20;

export function toolScoresOf(scores: Relevance): ToolScores {
  const top = [...scores]
    .filter(([, score]) => score > 0)
    .sort((a, b) => b[1] - a[1])
    .slice(0, LEADERS_MAX);
  const total = top.reduce((sum, [, score]) => sum + Math.exp(score / SCORE_SCALE), 0);
  const leaders = new Map(top.map(([tool, score]) => [tool, Math.exp(score / SCORE_SCALE) / total]));
  return { scores, leaders, best: top[0]?.[1] ?? 0 };
}

export function analyzeQuery(request: SuggestionQuery, corpus: Corpus): QueryAnalysis {
  const { finished = [] } = request;
  const results = finished
    .slice(-RESULTS_MAX)
    .map(({ result = "" }) => (typeof result === "string" ? result : JSON.stringify(result)));
  return {
    whole: toolScoresOf(corpus.relevance(request)),
    clauses: request.clauses.map((clause) => ({
      ...toolScoresOf(corpus.relevance(clause)),
      text: clause.intent,
      actions: actionsOf(clause.intent),
    })),
    neighbors: corpus.pastRuns.near(request),
    words: new Set(keywordsOf(request.intent)),
    finished: new Set(finished.map((call) => call.tool)),
    found: new Set(results.flatMap((text) => keywordsOf(text.slice(0, RESULT_CHARS_MAX)))),
  };
}

/** The position of the clause that the tool answers best, beside its rivals. */
export function clauseOf(tool: string, { clauses }: QueryAnalysis): number {
  const fits = clauses.map(({ scores, best }) => (scores.get(tool) ?? 0) - best / 2);
  return fits.indexOf(Math.max(...fits));
}
