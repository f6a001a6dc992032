import type {
  LearnerReply,
  LearnerRequest,
  Prediction,
  predictionQueries,
  RequestOf,
  Suggestion,
} from "@reprise/contracts";
import type { Embedder } from "../embedding/embedder.ts";
import { cleanIntent } from "../episodes/extraction.ts";
import type { Predictors } from "../prediction/predictors.ts";
import type { EpisodeStore } from "../projection/episode-store.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import type { Query } from "../retrieval/ranker.ts";
import { isRelevant } from "../retrieval/relevance.ts";
import { usableClassifiers } from "../suggestion/classifiers.ts";
import { relevanceBy } from "../suggestion/corpus.ts";
import { PastRunIndex } from "../suggestion/past-runs.ts";
import type { WorkedRun } from "../suggestion/precedents.ts";
import { type Corpus, toolScoresOf } from "../suggestion/query-analysis.ts";
import { suggest } from "../suggestion/suggest.ts";
import { signatureOf } from "../suggestion/tool-signature.ts";
import type { ModelRegistry } from "../training/model-registry.ts";
import { clausesWithVectors, historyOf } from "../training/training-data.ts";
import { PAST_RUNS_MAX } from "../training/training-job.ts";
import { findCapabilities } from "./capability-search.ts";
import type { Discovery } from "./discovery.ts";
import { matchCapability, settledArguments } from "./matching.ts";

type Request<Name extends keyof typeof predictionQueries> = RequestOf<(typeof predictionQueries)[Name]>;

const SUGGESTIONS_MAX = 5;

interface Dependencies {
  readonly discovery: Discovery;
  readonly views: TenantViews;
  readonly embedder: Embedder;
  readonly models: ModelRegistry;
  readonly predictors: Predictors;
  readonly episodes: EpisodeStore;
}

/** What is built on a search: the next call, a whole workflow, or the one capability to run. */
export class Recommender {
  readonly #deps: Dependencies;
  readonly #corpora = new WeakMap<TenantView, { stamp: unknown[]; corpus: Corpus }>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async match({ tenant, intent, args }: LearnerRequest<"match">): LearnerReply<"match"> {
    const { discovery, views } = this.#deps;
    const { tools, capabilities } = await discovery.discover(tenant, intent, SUGGESTIONS_MAX);
    const result = matchCapability(await views.cached(tenant), intent, args, capabilities);
    if (result.kind === "matched") return result;
    const suggestions = {
      capabilities: capabilities.map(({ name, intent, parameters, score }) => ({
        name,
        intent,
        parameters,
        score,
      })),
      tools: tools.map(({ id, score }) => ({ id, score })),
    };
    return { ...result, suggestions };
  }

  async predict({ tenant, intent: given, calls }: Request<"predict">): Promise<Prediction[]> {
    const { discovery, views } = this.#deps;
    const intent = cleanIntent(given);
    const search = intent === "" ? undefined : await discovery.search(tenant, intent);
    const view = search?.view ?? (await views.of(tenant).catch(() => views.cached(tenant)));
    const predictor = await this.#deps.predictors.of(view);
    return predictor.predict(
      { intent, calls },
      {
        relevance: search && toolScoresOf(relevanceBy(view.ranker)(search)).leaders,
        isOffered: (tool) => view.offers(tool),
      },
    );
  }

  async suggest({ tenant, intent, finished, takenIds }: Request<"suggest">): Promise<Suggestion> {
    const { discovery, embedder, views } = this.#deps;
    const search = await discovery.search(tenant, intent);
    const { view, vector } = search;
    const [clauses, models] = await Promise.all([
      clausesWithVectors(search, embedder, "query"),
      this.#deps.models.live(view),
      // Without the database there may be no declared edges, but still a suggestion.
      views.analyzed(tenant).catch(() => undefined),
    ]);
    const evidence = [search, ...clauses].map((phrase) => view.ranker.explain(phrase));
    const capabilities = findCapabilities(view, search, embedder.thresholds.capability).map((capability) => ({
      ...capability,
      settled: settledArguments(intent, capability, view),
    }));
    return suggest(
      { intent: search.intent, vector, clauses, finished, takenIds, capabilities },
      {
        corpus: this.#corpusOf(view),
        classifiers: usableClassifiers(models?.classifiers),
        isRelevant: (tool) => evidence.some((explain) => isRelevant(explain(tool), embedder.thresholds)),
        // What was cut from an intent, or hidden in it, may be just what sets it apart from theirs.
        nearRuns: search.intent === intent.trim() ? await this.#runsNear(view, search) : [],
      },
    );
  }

  /** Without the database there are none, and more arguments are missing. */
  async #runsNear(view: TenantView, query: Query): Promise<WorkedRun[]> {
    const neighbors = this.#corpusOf(view).pastRuns.near(query);
    const ids = neighbors.flatMap(({ run }) => run.id ?? []);
    const episodes = await this.#deps.episodes.byIds(view.tenant, ids).catch(() => []);
    return episodes.map(({ intent, calls }) => ({
      intent,
      calls: calls.filter(({ status }) => status === "succeeded"),
    }));
  }

  #corpusOf(view: TenantView): Corpus {
    const stamp = [view.position, view.unembedded.intent.size, view.ranker, view.graph];
    const entry = this.#corpora.get(view);
    if (entry?.stamp.every((part, at) => part === stamp[at])) return entry.corpus;
    const declared = view.graph.edges.filter(({ source }) => source === "user");
    const corpus = {
      tools: new Map(view.tools.map((tool) => [tool.id, signatureOf(tool)])),
      pastRuns: new PastRunIndex(
        historyOf(view, PAST_RUNS_MAX),
        declared.map(({ from, to }) => [from, to]),
      ),
      relevance: relevanceBy(view.ranker),
    };
    this.#corpora.set(view, { stamp, corpus });
    return corpus;
  }
}
