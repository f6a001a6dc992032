// The weights of three logistic regressions. They start from priors, and are fitted to each tenant's own work.
import {
  POINTWISE_PRIOR,
  type PointwiseFeatures,
  LISTWISE_PRIOR,
  type ListwiseFeatures,
  scorePointwise,
  scoreListwise,
} from "./choose-tools.ts";
import { LINK_PRIOR, type LinkFeatures, pairsOf } from "./link-tools.ts";
import { fitLogistic } from "./logistic.ts";
import type { PastRun } from "./past-runs.ts";
import { type Corpus, analyzeQuery, type SuggestionQuery } from "./query-analysis.ts";

/** Stored under these keys. `alone` is the pointwise classifier, and `inCompany` the listwise one. */
export interface Classifiers {
  readonly alone: PointwiseFeatures;
  readonly inCompany: ListwiseFeatures;
  readonly links: LinkFeatures;
}

export const PRIOR_CLASSIFIERS: Classifiers = {
  alone: POINTWISE_PRIOR,
  inCompany: LISTWISE_PRIOR,
  links: LINK_PRIOR,
};

/** A past run that is asked again, to see which evidence would have led to it. */
type LabeledQuery = PastRun & SuggestionQuery;

const FOLDS = 8;
const EXAMPLE_TOOLS_MAX = 10;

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
  type Case = (typeof cases)[number];
  const labeled = <Evidence>(score: (each: Case) => { tool: { id: string }; features: Evidence }[]) =>
    cases.flatMap((each) =>
      score(each).map(({ tool, features }) => ({ features, isTrue: each.example.tools.includes(tool.id) })),
    );

  const alone = fitLogistic(
    POINTWISE_PRIOR,
    labeled(({ analysis, corpus }) => scorePointwise(analysis, corpus, POINTWISE_PRIOR)),
  );
  const inCompany = fitLogistic(
    LISTWISE_PRIOR,
    labeled(({ analysis, corpus }) =>
      scoreListwise(scorePointwise(analysis, corpus, alone), analysis, corpus, LISTWISE_PRIOR),
    ),
  );
  const pairs = cases.flatMap(({ example, analysis, corpus }) => {
    const tools = example.tools.slice(0, EXAMPLE_TOOLS_MAX).flatMap((id) => corpus.tools.get(id) ?? []);
    return pairsOf(tools, analysis, corpus).map(({ link, features }) => ({
      features,
      isTrue: example.links.some(([from, to]) => from === link[0] && to === link[1]),
    }));
  });
  return { alone, inCompany, links: fitLogistic(LINK_PRIOR, pairs) };
}
