import { type RankedTool, Ranker } from "../../discovery/ranker.ts";
import { type Precedent, Precedents } from "./precedents.ts";
import type { Knowledge } from "./reading.ts";
import { type DescribedTool, factsOf } from "./tool-facts.ts";

export type KnownTool = DescribedTool & RankedTool;

export function rankerOf(
  tools: readonly RankedTool[],
  precedents: readonly Omit<Precedent, "links">[],
): Ranker {
  const ranker = new Ranker(tools);
  for (const precedent of precedents) ranker.learn(precedent);
  return ranker;
}

export function relevanceBy(ranker: Ranker): Knowledge["relevance"] {
  return (phrase) => {
    const scores = ranker.score(phrase);
    return new Map(ranker.ids.map((id, at) => [id, scores[at]!]));
  };
}

export function knowledgeOf(tools: readonly KnownTool[], precedents: readonly Precedent[]): Knowledge {
  return {
    tools: new Map(tools.map((tool) => [tool.id, factsOf(tool)])),
    precedents: new Precedents(precedents),
    relevance: relevanceBy(rankerOf(tools, precedents)),
  };
}
