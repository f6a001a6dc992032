import { type RankedTool, Ranker } from "../retrieval/ranker.ts";
import { type PastRun, PastRunIndex } from "./past-runs.ts";
import type { Corpus } from "./query-analysis.ts";
import { type DescribedTool, signatureOf } from "./tool-signature.ts";

export type KnownTool = DescribedTool & RankedTool;

export function rankerOf(tools: readonly RankedTool[], pastRuns: readonly Omit<PastRun, "links">[]): Ranker {
  const ranker = new Ranker(tools);
  for (const run of pastRuns) ranker.learn(run);
  return ranker;
}

export function relevanceBy(ranker: Ranker): Corpus["relevance"] {
  return (phrase) => {
    const scores = ranker.score(phrase);
    return new Map(ranker.ids.map((id, at) => [id, scores[at]!]));
  };
}

export function corpusOf(tools: readonly KnownTool[], pastRuns: readonly PastRun[]): Corpus {
  return {
    tools: new Map(tools.map((tool) => [tool.id, signatureOf(tool)])),
    pastRuns: new PastRunIndex(pastRuns),
    relevance: relevanceBy(rankerOf(tools, pastRuns)),
  };
}
