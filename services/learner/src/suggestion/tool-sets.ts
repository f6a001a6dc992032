// Which of the shortlisted tools an intent needs together. Every set of them is scored as a whole, so that one tool
// answers each part of the intent, and a second for the same part adds nothing.
import { overlap } from "../text/words.ts";
import { chances, type Features } from "./choice-model.ts";
import { type Candidate, subjectTermsOf } from "./choose-tools.ts";
import { clauseOf, type Corpus, type QueryAnalysis } from "./query-analysis.ts";
import { needsIdentifier, type ToolSignature } from "./tool-signature.ts";

export const SET_PRIOR = {
  /** The number of tools, and its square. */
  size: -0.3,
  crowd: -0.3,
  /** Sums of the tools' own evidence. */
  lag: -3,
  clauseLag: -6,
  clauseLead: 2,
  unused: 0,
  closeVote: 6,
  found: 5,
  /** How many of the intent's words, weighted by rarity, are in some tool's name, and anywhere in its definition. */
  named: 1.2,
  described: 0.8,
  /** How well each clause is answered by some tool. */
  answered: 1.3,
  servers: -2,
  /** How often each accompanies another of the set. */
  companions: 1.2,
  /** Every tool requires an identifier, so none can come first. */
  rootless: -0.8,
  /** How alike the tools are that answer one clause, and have never been used together. */
  twins: -2,
  /** The share of similar past work that used just this set. */
  seen: 3,
};
export type SetFeatures = Features<keyof typeof SET_PRIOR>;

export interface ToolSet {
  readonly members: readonly Candidate[];
  readonly features: SetFeatures;
}

const sumOf = <Item>(items: readonly Item[], value: (item: Item) => number): number =>
  items.reduce((sum, item) => sum + value(item), 0);
const highestOf = <Item>(items: readonly Item[], value: (item: Item) => number): number =>
  items.reduce((highest, item) => Math.max(highest, value(item)), 0);

/** The intent's words that some tool has: 1 for one that only one tool has, and less for commoner ones. */
function rarities(analysis: QueryAnalysis, { tools }: Corpus): [term: string, rarity: number][] {
  const all = [...tools.values()];
  const rarity = (holders: number): number => Math.log1p(all.length / (holders + 1));
  return [...subjectTermsOf(analysis)].flatMap((term): [string, number][] => {
    const holders = sumOf(all, (tool) => Number(tool.terms.all.has(term)));
    return holders === 0 ? [] : [[term, rarity(holders) / rarity(1)]];
  });
}

/** What is worked out once for each candidate, rather than for each set that it is in. */
function profilesOf(candidates: readonly Candidate[], analysis: QueryAnalysis, corpus: Corpus) {
  const { together, uses } = corpus.pastRuns;
  const words = rarities(analysis, corpus);
  const accompanies = (id: string, other: string): number => together.of(id, other) / (uses.of(other) + 1);
  const likeness = (a: ToolSignature, b: ToolSignature): number =>
    a === b || together.of(a.id, b.id) > 0 || clauseOf(a.id, analysis) !== clauseOf(b.id, analysis)
      ? 0
      : overlap(a.terms.purpose, b.terms.purpose);
  return candidates.map((candidate, at) => {
    const { tool } = candidate;
    const afterFinished = highestOf([...analysis.finished], (id) => accompanies(tool.id, id));
    return {
      ...candidate,
      at,
      named: words.map(([term, rarity]) => (tool.terms.name.has(term) ? rarity : 0)),
      described: words.map(([term, rarity]) => (tool.terms.all.has(term) ? rarity : 0)),
      answered: analysis.clauses.map(({ scores }) => scores.get(tool.id) ?? 0),
      companions: candidates.map((other) => Math.max(afterFinished, accompanies(tool.id, other.tool.id))),
      twins: candidates.map((other) => likeness(tool, other.tool)),
      isRoot: analysis.finished.size > 0 || !needsIdentifier(tool),
    };
  });
}

/** Every set of one or more of the candidates. */
export function setsOf(candidates: readonly Candidate[], analysis: QueryAnalysis, corpus: Corpus): ToolSet[] {
  const profiles = profilesOf(candidates, analysis, corpus);
  const past = analysis.neighbors.map(({ run, share, similarity }) => ({
    tools: run.tools.filter((id) => !analysis.finished.has(id)),
    weight: share * similarity,
  }));
  return Array.from({ length: 2 ** profiles.length - 1 }, (_, index): ToolSet => {
    const members = profiles.filter(({ at }) => (index + 1) & (1 << at));
    const own = (name: keyof Candidate["features"]): number =>
      sumOf(members, ({ features }) => features[name]);
    const covered = (name: "named" | "described" | "answered"): number =>
      members[0]![name].reduce((sum, _value, at) => sum + highestOf(members, (each) => each[name][at]!), 0);
    const tied = (name: "companions" | "twins"): number =>
      sumOf(members, (each) => highestOf(members, ({ at }) => each[name][at]!));
    const isJust = (tools: readonly string[]): boolean =>
      tools.length === members.length && members.every(({ tool }) => tools.includes(tool.id));
    const features = {
      size: members.length,
      crowd: members.length ** 2,
      lag: own("lag"),
      clauseLag: own("clauseLag"),
      clauseLead: own("clauseLead"),
      unused: own("unused"),
      closeVote: own("closeVote"),
      found: own("found"),
      named: covered("named"),
      described: covered("described"),
      answered: covered("answered"),
      servers: new Set(members.map(({ tool }) => tool.server)).size,
      companions: tied("companions"),
      rootless: Number(!members.some(({ isRoot }) => isRoot)),
      twins: tied("twins"),
      seen: sumOf(past, ({ tools, weight }) => (isJust(tools) ? weight : 0)),
    };
    return { members, features };
  });
}

/** The candidates, each with the probability of all the sets that it is in. The likeliest first. */
export function scoreTogether(
  candidates: readonly Candidate[],
  analysis: QueryAnalysis,
  corpus: Corpus,
  weights: SetFeatures,
): Candidate[] {
  const sets = setsOf(candidates, analysis, corpus);
  const likelihoods = chances(
    weights,
    sets.map(({ features }) => features),
  );
  const totals = new Map<ToolSignature, number>();
  for (const [at, { members }] of sets.entries()) {
    for (const { tool } of members) totals.set(tool, (totals.get(tool) ?? 0) + likelihoods[at]!);
  }
  return candidates
    .map((candidate) => ({ ...candidate, probability: Math.min(1, totals.get(candidate.tool)!) }))
    .sort((a, b) => b.probability - a.probability);
}
