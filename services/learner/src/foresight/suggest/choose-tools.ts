// Which tools an intent needs. Each is judged alone, then again in the company of the others.
import { overlap } from "../words.ts";
import { type Features, probability } from "./logistic.ts";
import { clauseOf, type Knowledge, type Reading } from "./reading.ts";
import { needsIdentifier, schemaFit, type ToolFacts } from "./tool-facts.ts";

export const ALONE_PRIOR = {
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

export const IN_COMPANY_PRIOR = {
  ...ALONE_PRIOR,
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

export type AloneFeatures = Features<keyof typeof ALONE_PRIOR>;
export type InCompanyFeatures = Features<keyof typeof IN_COMPANY_PRIOR>;

export interface Candidate<Evidence = InCompanyFeatures> {
  readonly tool: ToolFacts;
  readonly features: Evidence;
  readonly probability: number;
}

const LEADERS_PER_CLAUSE = 5;
const PARTNERS_PER_TOOL = 4;
const SUPPLIERS_MAX = 8;
const FOUND_TOOLS_MAX = 8;
const COMPANY_MAX = 8;
const TOOLS_MAX = 10;

const highest = (values: readonly number[]): number => Math.max(0, ...values);

function shareOfName({ nameWords }: ToolFacts, words: ReadonlySet<string>): number {
  return [...nameWords].filter((word) => words.has(word)).length / (nameWords.size || 1);
}

function shortlist(reading: Reading, { tools, precedents }: Knowledge): ToolFacts[] {
  const all = [...tools.values()];
  const firsts = [reading.whole, ...reading.clauses].flatMap(({ leaders }) =>
    [...leaders.keys()].slice(0, 1),
  );
  const anchors = [...new Set([...firsts, ...reading.finished])].flatMap((id) => tools.get(id) ?? []);
  const best = (count: number, score: (tool: ToolFacts) => number, among = all): string[] =>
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
    ...reading.whole.leaders.keys(),
    ...reading.clauses.flatMap(({ leaders }) => [...leaders.keys()].slice(0, LEADERS_PER_CLAUSE)),
    ...reading.neighbours.flatMap(({ precedent }) => precedent.tools.slice(0, TOOLS_MAX)),
    ...anchors.flatMap(({ id }) => precedents.partnersOf(id).slice(0, PARTNERS_PER_TOOL)),
    ...best(SUPPLIERS_MAX, (tool) => reading.whole.scores.get(tool.id) ?? 0, suppliers),
    ...best(FOUND_TOOLS_MAX, (tool) => shareOfName(tool, reading.found)),
  ]);
  // A tool that has run is proposed again only if the new requirement asks for just that tool.
  return [...ids]
    .filter((id) => !reading.finished.has(id) || firsts.includes(id))
    .flatMap((id) => tools.get(id) ?? []);
}

export function judgeAlone(
  reading: Reading,
  knowledge: Knowledge,
  weights: AloneFeatures,
): Candidate<AloneFeatures>[] {
  const { whole, clauses, neighbours } = reading;
  const candidates = shortlist(reading, knowledge).map((tool) => {
    const voters = neighbours.filter(({ precedent }) => precedent.tools.includes(tool.id));
    const relevance = whole.scores.get(tool.id) ?? 0;
    const features = {
      bias: 1,
      relevance,
      lag: whole.best - relevance,
      clauseRelevance: highest(clauses.map(({ scores }) => scores.get(tool.id) ?? 0)),
      clauseLead: highest(clauses.map(({ leaders }) => leaders.get(tool.id) ?? 0)),
      named: shareOfName(tool, reading.words),
      vote: voters.reduce((sum, { share, similarity }) => sum + share * similarity, 0),
      closeVote: voters.reduce((sum, { share, similarity }) => sum + share * similarity ** 4, 0),
      familiarity: 1 - 1 / Math.sqrt(1 + knowledge.precedents.uses.of(tool.id)),
      found: shareOfName(tool, reading.found),
    };
    return { tool, features, probability: probability(weights, features) };
  });
  return candidates.sort((a, b) => b.probability - a.probability);
}

type Member = Pick<Candidate, "tool" | "probability">;

function companyFeatures(
  self: Member,
  company: readonly Member[],
  reading: Reading,
  { precedents }: Knowledge,
) {
  const { tool } = self;
  const others = company.filter((other) => other.tool !== tool);
  const likelier = others.filter((other) => other.probability > self.probability);
  const rivals = likelier.filter((other) => precedents.together.of(tool.id, other.tool.id) === 0);
  const strongest = (among: readonly Member[], tie: (other: ToolFacts) => number): number =>
    highest(among.map((other) => other.probability * tie(other.tool)));
  const suppliedBy = (among: readonly Member[], to: ToolFacts): number =>
    strongest(among, (from) => (from === to ? 0 : schemaFit(from, to)));
  return {
    companion: strongest(
      others,
      ({ id }) => precedents.together.of(tool.id, id) / (precedents.uses.of(id) + 1),
    ),
    supplies: strongest(others, (to) =>
      needsIdentifier(to) ? schemaFit(tool, to) * (1 - suppliedBy(likelier, to)) : 0,
    ),
    unsupplied: needsIdentifier(tool) ? 1 - suppliedBy(others, tool) : 0,
    sameClause: strongest(rivals, ({ id }) => Number(clauseOf(id, reading) === clauseOf(tool.id, reading))),
    sameName: strongest(rivals, ({ nameWords }) => overlap(nameWords, tool.nameWords)),
    sameServer: strongest(others, ({ server }) => Number(server === tool.server)),
    crowd: Math.max(0, likelier.reduce((sum, other) => sum + other.probability, 1) - reading.clauses.length),
  };
}

export function judgeInCompany(
  alone: readonly Candidate<AloneFeatures>[],
  reading: Reading,
  knowledge: Knowledge,
  weights: InCompanyFeatures,
): Candidate[] {
  const company = alone.slice(0, COMPANY_MAX);
  const { precedents } = knowledge;
  const candidates = alone.map((candidate) => {
    const among = companyFeatures(candidate, company, reading, knowledge);
    const followsFinished = [...reading.finished].map(
      (id) => precedents.together.of(candidate.tool.id, id) / (precedents.uses.of(id) + 1),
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
