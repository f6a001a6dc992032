// Which tools an intent needs. Each is scored alone (pointwise), then again beside the other candidates (listwise).
import { overlap } from "../text/words.ts";
import { type Features, probability } from "./logistic.ts";
import { clauseOf, type Corpus, type QueryAnalysis } from "./query-analysis.ts";
import { needsIdentifier, schemaFit, type ToolSignature } from "./tool-signature.ts";

export const POINTWISE_PRIOR = {
  bias: -5,
  /** Discovery's score for the whole intent, and how far that is behind the best tool's. */
  relevance: 1,
  lag: -3,
  /** How well it answers its best clause, and how clearly it is the tool meant there. */
  clauseRelevance: 2,
  clauseLead: 3,
  /** The share of its name's words that the intent has. */
  named: 2,
  /** The share of similar past work that used it, and the same where that work is nearly identical. */
  vote: 2,
  closeVote: 5,
  familiarity: 0,
  /** The share of its name's words that finished calls turned up. */
  found: 5,
};

export const LISTWISE_PRIOR = {
  ...POINTWISE_PRIOR,
  /** How often it accompanies a likely tool. */
  companion: 2,
  /** It gives what a likely tool requires, and no likelier tool does. */
  supplies: 1,
  /** It requires an identifier that no likely tool gives. */
  unsupplied: 0,
  /** A likelier tool, with which it is not used, answers the same clause or has much the same name. */
  sameClause: -1.5,
  sameName: -1,
  /** How likely the other tools of its server are. */
  sameServer: 0,
  /** How many more likely tools there are than clauses. */
  crowd: -0.5,
};

export type PointwiseFeatures = Features<keyof typeof POINTWISE_PRIOR>;
export type ListwiseFeatures = Features<keyof typeof LISTWISE_PRIOR>;

export interface Candidate<Evidence = ListwiseFeatures> {
  readonly tool: ToolSignature;
  readonly features: Evidence;
  readonly probability: number;
}

const LEADERS_PER_CLAUSE = 5;
const PARTNERS_PER_TOOL = 4;
const SUPPLIERS_MAX = 8;
const FOUND_TOOLS_MAX = 8;
const PEERS_MAX = 8;
const TOOLS_MAX = 10;

const highest = (values: readonly number[]): number => Math.max(0, ...values);

function shareOfName({ nameWords }: ToolSignature, words: ReadonlySet<string>): number {
  return [...nameWords].filter((word) => words.has(word)).length / (nameWords.size || 1);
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

export function scorePointwise(
  analysis: QueryAnalysis,
  corpus: Corpus,
  weights: PointwiseFeatures,
): Candidate<PointwiseFeatures>[] {
  const { whole, clauses, neighbors } = analysis;
  const candidates = shortlist(analysis, corpus).map((tool) => {
    const voters = neighbors.filter(({ run }) => run.tools.includes(tool.id));
    const relevance = whole.scores.get(tool.id) ?? 0;
    const features = {
      bias: 1,
      relevance,
      lag: whole.best - relevance,
      clauseRelevance: highest(clauses.map(({ scores }) => scores.get(tool.id) ?? 0)),
      clauseLead: highest(clauses.map(({ leaders }) => leaders.get(tool.id) ?? 0)),
      named: shareOfName(tool, analysis.words),
      vote: voters.reduce((sum, { share, similarity }) => sum + share * similarity, 0),
      closeVote: voters.reduce((sum, { share, similarity }) => sum + share * similarity ** 4, 0),
      familiarity: 1 - 1 / Math.sqrt(1 + corpus.pastRuns.uses.of(tool.id)),
      found: shareOfName(tool, analysis.found),
    };
    return { tool, features, probability: probability(weights, features) };
  });
  return candidates.sort((a, b) => b.probability - a.probability);
}

type Member = Pick<Candidate, "tool" | "probability">;

function listFeatures(self: Member, peers: readonly Member[], analysis: QueryAnalysis, { pastRuns }: Corpus) {
  const { tool } = self;
  const others = peers.filter((other) => other.tool !== tool);
  const likelier = others.filter((other) => other.probability > self.probability);
  const rivals = likelier.filter((other) => pastRuns.together.of(tool.id, other.tool.id) === 0);
  const strongest = (among: readonly Member[], tie: (other: ToolSignature) => number): number =>
    highest(among.map((other) => other.probability * tie(other.tool)));
  const suppliedBy = (among: readonly Member[], to: ToolSignature): number =>
    strongest(among, (from) => (from === to ? 0 : schemaFit(from, to)));
  return {
    companion: strongest(others, ({ id }) => pastRuns.together.of(tool.id, id) / (pastRuns.uses.of(id) + 1)),
    supplies: strongest(others, (to) =>
      needsIdentifier(to) ? schemaFit(tool, to) * (1 - suppliedBy(likelier, to)) : 0,
    ),
    unsupplied: needsIdentifier(tool) ? 1 - suppliedBy(others, tool) : 0,
    sameClause: strongest(rivals, ({ id }) => Number(clauseOf(id, analysis) === clauseOf(tool.id, analysis))),
    sameName: strongest(rivals, ({ nameWords }) => overlap(nameWords, tool.nameWords)),
    sameServer: strongest(others, ({ server }) => Number(server === tool.server)),
    crowd: Math.max(0, likelier.reduce((sum, other) => sum + other.probability, 1) - analysis.clauses.length),
  };
}

export function scoreListwise(
  alone: readonly Candidate<PointwiseFeatures>[],
  analysis: QueryAnalysis,
  corpus: Corpus,
  weights: ListwiseFeatures,
): Candidate[] {
  const peers = alone.slice(0, PEERS_MAX);
  const { pastRuns } = corpus;
  const candidates = alone.map((candidate) => {
    const among = listFeatures(candidate, peers, analysis, corpus);
    const followsFinished = [...analysis.finished].map(
      (id) => pastRuns.together.of(candidate.tool.id, id) / (pastRuns.uses.of(id) + 1),
    );
    const features = {
      ...candidate.features,
      ...among,
      companion: highest([among.companion, ...followsFinished]),
    };
    return { tool: candidate.tool, features, probability: probability(weights, features) };
  });
  return candidates.sort((a, b) => b.probability - a.probability);
}

/** The expected F1 between the chosen tools and the needed ones, of which there is at least one. */
export function expectedAgreement(chosen: readonly Member[], all: readonly Member[]): number {
  const expected = (some: readonly Member[]): number => some.reduce((sum, each) => sum + each.probability, 0);
  return (2 * expected(chosen)) / (chosen.length + Math.max(1, expected(all)));
}

/** The likeliest tools, as many as make the expected agreement highest. */
export function bestSelection(candidates: readonly Candidate[]): Candidate[] {
  const prefixes = candidates.slice(0, TOOLS_MAX).map((_, at) => candidates.slice(0, at + 1));
  return prefixes.reduce(
    (best, each) => (expectedAgreement(each, candidates) > expectedAgreement(best, candidates) ? each : best),
    [],
  );
}
