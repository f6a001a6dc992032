// How far a draft can be trusted. The scores of sets say only which is the best of them, and not whether it is any good.
import { stepsOfIntent } from "../retrieval/parts.ts";
import { termsOf } from "../text/words.ts";
import { type Choice, type Features, probability, yesOrNo } from "./choice-model.ts";
import { bestSelection, type Candidate, expectedAgreement, subjectTermsOf } from "./choose-tools.ts";
import type { QueryAnalysis } from "./query-analysis.ts";

export const CONFIDENCE_PRIOR = {
  bias: -4.7,
  /** The expected F1 of the best selection, if some set of the candidates is right. */
  agreement: 6,
  /** The share of the intent's words that its tools' definitions have. */
  covered: 2.3,
  /** How far nearly identical work, or what finished calls found, speaks for its tools. */
  support: 3.5,
  /** It is a single tool, which is often only the plainest step of several. */
  single: -1,
  /** The share of the steps that it leaves out. */
  leftOut: -1.5,
};
export type ConfidenceFeatures = Features<keyof typeof CONFIDENCE_PRIOR>;

/** From this probability on, some tools may be what a step asks for. */
const ANSWERED_MIN = 0.2;

/** The steps of the intent that the tools do not answer, and that an intent which they have served mostly lacks. */
export function stepsLeftOut(
  tools: readonly string[],
  { clauses, neighbors }: QueryAnalysis,
  served = neighbors.find(({ run }) => run.tools.every((id) => tools.includes(id)))?.run.intent ?? "",
): string[] {
  const known = new Set(stepsOfIntent(served).flatMap(termsOf));
  return clauses
    .filter(({ leaders }) => tools.reduce((sum, id) => sum + (leaders.get(id) ?? 0), 0) < ANSWERED_MIN)
    .map(({ text }) => text)
    .filter((text) => 2 * termsOf(text).filter((term) => known.has(term)).length <= termsOf(text).length);
}

function evidenceFor(candidates: readonly Candidate[], analysis: QueryAnalysis) {
  const best = bestSelection(candidates);
  const ids = best.map(({ tool }) => tool.id);
  const terms = [...subjectTermsOf(analysis)];
  const covered = terms.filter((term) => best.some(({ tool }) => tool.terms.all.has(term)));
  const support = best.reduce((sum, { features }) => sum + Math.max(features.closeVote, features.found), 0);
  const features = {
    bias: 1,
    agreement: expectedAgreement(ids, candidates),
    covered: covered.length / (terms.length || 1),
    single: Number(best.length === 1),
    leftOut: stepsLeftOut(ids, analysis).length / (analysis.clauses.length || 1),
    support: support / (best.length || 1),
  };
  return { ids, features };
}

/** Gives the F1 that some tools can be expected to reach against the needed ones. */
export function confidenceAmong(
  candidates: readonly Candidate[],
  analysis: QueryAnalysis,
  weights: ConfidenceFeatures,
): (tools: readonly string[]) => number {
  const { features } = evidenceFor(candidates, analysis);
  const scale = Math.min(1, probability(weights, features) / features.agreement);
  return (tools) => scale * expectedAgreement(tools, candidates);
}

/** F1 is the share of yeses, when each chosen tool and each needed one says whether it is among the others. */
export function outcomesOf(
  candidates: readonly Candidate[],
  analysis: QueryAnalysis,
  needed: readonly string[],
): Choice<keyof ConfidenceFeatures>[] {
  const { ids, features } = evidenceFor(candidates, analysis);
  return [...ids, ...needed].map((id) => yesOrNo(features, ids.includes(id) && needed.includes(id)));
}
