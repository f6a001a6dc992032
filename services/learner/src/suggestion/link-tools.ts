// Which of the chosen tools feed which.
import type { Link } from "../episodes/episode.ts";
import { refersBack } from "../text/clauses.ts";
import { type Features, probability } from "./choice-model.ts";
import { clauseOf, type Corpus, type QueryAnalysis } from "./query-analysis.ts";
import { needsIdentifier, schemaFit, type ToolSignature } from "./tool-signature.ts";

export const LINK_PRIOR = {
  bias: -3,
  declared: 12,
  /** Of the times that the two were used together, the share with this link, and without it. */
  learned: 6,
  learnedApart: -3,
  /** How much more often the target has been fed than it has fed, beside any tool. */
  targetHabit: 1,
  /** How well the schemas fit this way round, and the other. */
  fit: 3,
  reverseFit: -2,
  /** The target requires an identifier, and the source none. */
  identifier: 1,
  /** 1 if the intent names the source first, -1 if the target. */
  order: 1,
  /** The target is named next, and in words such as "it" or "the result". */
  next: 0,
  refersBack: 2,
  /** The fewer the tools, the likelier any two are linked. */
  closeness: 1,
};
export type LinkFeatures = Features<keyof typeof LINK_PRIOR>;

export interface Pair {
  readonly link: Link;
  readonly features: LinkFeatures;
}

/** Below a half, as a missing dependency breaks a workflow and a needless one only slows it. */
const LINK_PROBABILITY_MIN = 0.35;

/** Every ordered pair of the tools. Finished ones come before all that the intent names. */
export function pairsOf(
  tools: readonly ToolSignature[],
  analysis: QueryAnalysis,
  { pastRuns }: Corpus,
): Pair[] {
  const positions = new Map(
    tools.map(({ id }) => [id, analysis.finished.has(id) ? -1 : clauseOf(id, analysis)]),
  );
  const steps = [...new Set(positions.values())].sort((a, b) => a - b);

  const pair = (from: ToolSignature, to: ToolSignature): Pair => {
    const [start, end] = [positions.get(from.id)!, positions.get(to.id)!];
    const isNext = steps.indexOf(end) === steps.indexOf(start) + 1;
    const linked = pastRuns.linked.of(from.id, to.id);
    const together = Math.max(linked, pastRuns.together.of(from.id, to.id));
    const features = {
      bias: 1,
      declared: pastRuns.declared.of(from.id, to.id),
      learned: linked / (together + 0.5),
      learnedApart: (together - linked) / (together + 0.5),
      targetHabit:
        (pastRuns.asTarget.of(to.id) - pastRuns.asSource.of(to.id)) / (pastRuns.uses.of(to.id) + 1),
      fit: schemaFit(from, to),
      reverseFit: schemaFit(to, from),
      identifier: Number(needsIdentifier(to) && !needsIdentifier(from) && from.server === to.server),
      order: Math.sign(end - start),
      next: Number(isNext),
      refersBack: Number(isNext && refersBack(analysis.clauses[end]?.text ?? "")),
      closeness: 1 / (tools.length - 1),
    };
    return { link: [from.id, to.id], features };
  };
  return tools.flatMap((from) => tools.filter((to) => to !== from).map((to) => pair(from, to)));
}

/** The surest first. */
export function likelyLinks(pairs: readonly Pair[], weights: LinkFeatures): Pair[] {
  return pairs
    .map((pair) => ({ pair, chance: probability(weights, pair.features) }))
    .filter(({ chance }) => chance >= LINK_PROBABILITY_MIN)
    .sort((a, b) => b.chance - a.chance)
    .map(({ pair }) => pair);
}
