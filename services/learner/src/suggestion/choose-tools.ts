// Which tools an intent may need, each judged alone, and how many of them to take.
import { searchWordsOf } from "../text/words.ts";
import { type Features, probability } from "./choice-model.ts";
import type { Corpus, QueryAnalysis } from "./query-analysis.ts";
import { needsIdentifier, schemaFit, type ToolSignature } from "./tool-signature.ts";

export const TOOL_PRIOR = {
  bias: -2.5,
  /** How far it is behind the best tool for the whole intent, and for the clause where that is least. */
  lag: -6.5,
  clauseLag: -3.5,
  /** How clearly it is the tool meant in some clause. */
  clauseLead: 4,
  /** The share of its name's words that the intent has. */
  named: 1.5,
  /** The share of similar past work that used it, and the same where that work is nearly identical. */
  vote: 3,
  closeVote: 5,
  /** It has never run, so its score owes nothing to past intents. */
  unused: 0,
  /** The share of its name's words that finished calls turned up. */
  found: 5,
};
export type ToolFeatures = Features<keyof typeof TOOL_PRIOR>;

export interface Candidate {
  readonly tool: ToolSignature;
  readonly features: ToolFeatures;
  readonly probability: number;
}

const LEADERS_PER_CLAUSE = 5;
const PARTNERS_PER_TOOL = 4;
const SUPPLIERS_MAX = 8;
const FOUND_TOOLS_MAX = 8;
const TOOLS_MAX = 10;

const highest = (values: readonly number[]): number => Math.max(0, ...values);

function shareOfName({ nameWords }: ToolSignature, words: ReadonlySet<string>): number {
  return [...nameWords].filter((word) => words.has(word)).length / (nameWords.size || 1);
}

/** The words that say what is to be done. Those of a path or an address only say where. */
export function subjectTermsOf({ clauses }: QueryAnalysis): Set<string> {
  const words = clauses.flatMap(({ text }) => text.split(/\s+/)).filter((word) => !/[/\\@]/.test(word));
  const terms = searchWordsOf(words.join(" ")).map(({ term }) => term);
  return new Set(terms.filter((term) => /\p{L}/u.test(term)));
}

function shortlist(analysis: QueryAnalysis, { tools, pastRuns }: Corpus): ToolSignature[] {
  const all = [...tools.values()];
  const firsts = [analysis.whole, ...analysis.clauses].flatMap(({ leaders }) =>
    [...leaders.keys()].slice(0, 1),
  );
  const anchors = [...new Set([...firsts, ...analysis.finished])].flatMap((id) => tools.get(id) ?? []);
  const best = (count: number, score: (tool: ToolSignature) => number, among = all): string[] =>
    among
      .filter((tool) => score(tool) > 0)
      .sort((a, b) => score(b) - score(a))
      .slice(0, count)
      .map((tool) => tool.id);
  const needy = anchors.filter(needsIdentifier);
  const suppliers = all.filter((tool) =>
    needy.some((to) => to.server === tool.server && schemaFit(tool, to) === 1),
  );
  const ids = new Set([
    ...analysis.whole.leaders.keys(),
    ...analysis.clauses.flatMap(({ leaders }) => [...leaders.keys()].slice(0, LEADERS_PER_CLAUSE)),
    ...analysis.neighbors.flatMap(({ run }) => run.tools.slice(0, TOOLS_MAX)),
    ...anchors.flatMap(({ id }) => pastRuns.partnersOf(id).slice(0, PARTNERS_PER_TOOL)),
    ...best(SUPPLIERS_MAX, (tool) => analysis.whole.scores.get(tool.id) ?? 0, suppliers),
    ...best(FOUND_TOOLS_MAX, (tool) => shareOfName(tool, analysis.found)),
  ]);
  // A tool that has run is proposed again only if the new requirement asks for just that tool.
  return [...ids]
    .filter((id) => !analysis.finished.has(id) || firsts.includes(id))
    .flatMap((id) => tools.get(id) ?? []);
}

/** The likeliest first. */
export function scoreAlone(analysis: QueryAnalysis, corpus: Corpus, weights: ToolFeatures): Candidate[] {
  const { whole, clauses, neighbors } = analysis;
  const candidates = shortlist(analysis, corpus).map((tool) => {
    const voters = neighbors.filter(({ run }) => run.tools.includes(tool.id));
    const lagIn = ({ best, scores }: QueryAnalysis["whole"]): number => best - (scores.get(tool.id) ?? 0);
    const features = {
      bias: 1,
      lag: lagIn(whole),
      clauseLag: Math.min(1, ...clauses.map(lagIn)),
      clauseLead: highest(clauses.map(({ leaders }) => leaders.get(tool.id) ?? 0)),
      named: shareOfName(tool, analysis.words),
      vote: voters.reduce((sum, { share, similarity }) => sum + share * similarity, 0),
      closeVote: voters.reduce((sum, { share, similarity }) => sum + share * similarity ** 4, 0),
      unused: Number(corpus.pastRuns.uses.of(tool.id) === 0),
      found: shareOfName(tool, analysis.found),
    };
    return { tool, features, probability: probability(weights, features) };
  });
  return candidates.sort((a, b) => b.probability - a.probability);
}

/** Few enough for every set of them to be scored. */
export const leadersOf = (candidates: readonly Candidate[]): Candidate[] => candidates.slice(0, TOOLS_MAX);

/** The expected F1 between the chosen tools and the needed ones, of which there is at least one. */
export function expectedAgreement(chosen: readonly string[], all: readonly Candidate[]): number {
  const expected = (some: readonly Candidate[]): number =>
    some.reduce((sum, each) => sum + each.probability, 0);
  const right = expected(all.filter(({ tool }) => chosen.includes(tool.id)));
  return (2 * right) / (chosen.length + Math.max(1, expected(all)));
}

/** The likeliest tools, as many as make the expected agreement highest. */
export function bestSelection(candidates: readonly Candidate[]): Candidate[] {
  const prefixes = candidates.map((_, at) => candidates.slice(0, at + 1));
  const agreement = (some: readonly Candidate[]): number =>
    expectedAgreement(
      some.map(({ tool }) => tool.id),
      candidates,
    );
  return prefixes.reduce((best, each) => (agreement(each) > agreement(best) ? each : best), []);
}
