// The weights of suggestion's four models. They start from priors, and are fitted to each tenant's own work.
import { type Choice, fitWeights, yesOrNo } from "./choice-model.ts";
import { leadersOf, scoreAlone, TOOL_PRIOR, type ToolFeatures } from "./choose-tools.ts";
import { CONFIDENCE_PRIOR, type ConfidenceFeatures, outcomesOf } from "./confidence.ts";
import { LINK_PRIOR, type LinkFeatures, pairsOf } from "./link-tools.ts";
import type { PastRun } from "./past-runs.ts";
import { analyzeQuery, type Corpus, type QueryAnalysis, type SuggestionQuery } from "./query-analysis.ts";
import { scoreTogether, SET_PRIOR, type SetFeatures, setsOf } from "./tool-sets.ts";

/** Stored under these keys. */
export interface Classifiers {
  readonly tools: ToolFeatures;
  readonly sets: SetFeatures;
  readonly links: LinkFeatures;
  readonly confidence: ConfidenceFeatures;
}

export const PRIOR_CLASSIFIERS: Classifiers = {
  tools: TOOL_PRIOR,
  sets: SET_PRIOR,
  links: LINK_PRIOR,
  confidence: CONFIDENCE_PRIOR,
};

/** A past run that is asked again, to see which evidence would have led to it. */
type LabeledQuery = PastRun & SuggestionQuery;

interface Case {
  readonly example: LabeledQuery;
  readonly corpus: Corpus;
  readonly analysis: QueryAnalysis;
}

const FOLDS = 8;
const EXAMPLE_TOOLS_MAX = 10;

/** Weights that were stored for other evidence than today's give way to the priors, until the next training. */
export function usableClassifiers(stored: Partial<Classifiers> = {}): Classifiers {
  const evidenceOf = (models: Partial<Classifiers>): string =>
    Object.values(models).flatMap(Object.keys).sort().join();
  return evidenceOf(stored) === evidenceOf(PRIOR_CLASSIFIERS) ? (stored as Classifiers) : PRIOR_CLASSIFIERS;
}

/** The right set holds those of the needed tools that were shortlisted. */
function* setChoices(cases: readonly Case[], weights: ToolFeatures): Iterable<Choice<keyof SetFeatures>> {
  for (const { example, analysis, corpus } of cases) {
    const leaders = leadersOf(scoreAlone(analysis, corpus, weights));
    const needed = leaders.filter(({ tool }) => example.tools.includes(tool.id));
    const sets = setsOf(leaders, analysis, corpus);
    const right = sets.findIndex(
      ({ members }) =>
        members.length === needed.length && members.every(({ tool }) => example.tools.includes(tool.id)),
    );
    if (right >= 0) yield { options: sets.map(({ features }) => features), right };
  }
}

export function fitToCases(cases: readonly Case[]): Classifiers {
  const needs = cases.flatMap(({ example, analysis, corpus }) =>
    scoreAlone(analysis, corpus, TOOL_PRIOR).map(({ tool, features }) =>
      yesOrNo(features, example.tools.includes(tool.id)),
    ),
  );
  const links = cases.flatMap(({ example, analysis, corpus }) => {
    const used = example.tools.slice(0, EXAMPLE_TOOLS_MAX).flatMap((id) => corpus.tools.get(id) ?? []);
    return pairsOf(used, analysis, corpus).map(({ link, features }) =>
      yesOrNo(
        features,
        example.links.some(([from, to]) => from === link[0] && to === link[1]),
      ),
    );
  });
  const tools = fitWeights(TOOL_PRIOR, needs);
  const sets = fitWeights(SET_PRIOR, setChoices(cases, tools));
  const outcomes = cases.flatMap(({ example, analysis, corpus }) => {
    const candidates = scoreTogether(leadersOf(scoreAlone(analysis, corpus, tools)), analysis, corpus, sets);
    return outcomesOf(candidates, analysis, example.tools.slice(0, EXAMPLE_TOOLS_MAX));
  });
  return {
    tools,
    sets,
    links: fitWeights(LINK_PRIOR, links),
    confidence: fitWeights(CONFIDENCE_PRIOR, outcomes),
  };
}

/** `corpusWithout` gives the corpus as it would be had those examples never run, so that none finds itself. */
export function fitClassifiers(
  examples: readonly LabeledQuery[],
  corpusWithout: (hidden: readonly LabeledQuery[]) => Corpus,
): Classifiers {
  const folds = Map.groupBy(examples, (_, at) => at % FOLDS).values();
  const cases = [...folds].flatMap((fold) => {
    const corpus = corpusWithout(fold);
    return fold.map((example) => ({ example, corpus, analysis: analyzeQuery(example, corpus) }));
  });
  return fitToCases(cases);
}
