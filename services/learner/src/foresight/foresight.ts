import type { predictionQueries, Prediction, RankerReport, RequestOf, Suggestion } from "@reprise/contracts";
import { settledArguments } from "../capabilities/matching.ts";
import type { LearnerCore } from "../core.ts";
import { findCapabilities } from "../discovery/capability-search.ts";
import type { Query } from "../discovery/ranker.ts";
import { isRelevant } from "../discovery/relevance.ts";
import type { Extension } from "../extension.ts";
import { cleanIntent } from "../history/lessons.ts";
import type { Memory } from "../memory/memory.ts";
import { clausesWithVectors, historyOf } from "./material.ts";
import { Models } from "./models.ts";
import { Predictors } from "./predictors.ts";
import { rerank, RERANKED_MAX } from "./shgat/reranker.ts";
import { PRIOR_JUDGEMENT } from "./suggest/judgement.ts";
import { relevanceBy } from "./suggest/knowledge.ts";
import { Precedents } from "./suggest/precedents.ts";
import { type Knowledge, matchOf } from "./suggest/reading.ts";
import { suggest } from "./suggest/suggest.ts";
import { factsOf } from "./suggest/tool-facts.ts";
import { PRECEDENTS_MAX } from "./training-job.ts";

type Request<Name extends keyof typeof predictionQueries> = RequestOf<(typeof predictionQueries)[Name]>;

/** Joins prediction, suggestion and the trained ranker to the learner. */
export class Foresight implements Extension {
  readonly #core: LearnerCore;
  readonly #models: Models;
  readonly #predictors: Predictors;
  readonly #knowledge = new WeakMap<Memory, { stamp: unknown[]; knowledge: Knowledge }>();

  constructor(core: LearnerCore) {
    this.#core = core;
    this.#models = new Models(core);
    this.#predictors = new Predictors(core.episodes, core.context.logger);
  }

  async predict({ tenant, intent: given, calls }: Request<"predict">): Promise<Prediction[]> {
    const { discovery, memories } = this.#core;
    const intent = cleanIntent(given);
    const search = intent === "" ? undefined : await discovery.search(tenant, intent);
    const memory = search?.memory ?? (await memories.of(tenant).catch(() => memories.stale(tenant)));
    const predictor = await this.#predictors.of(memory);
    return predictor.predict(
      { intent, calls },
      {
        relevance: search && matchOf(relevanceBy(memory.ranker)(search)).leaders,
        isOffered: (tool) => memory.offers(tool),
      },
    );
  }

  async suggest({ tenant, intent, finished, takenIds }: Request<"suggest">): Promise<Suggestion> {
    const { discovery, embedder, memories } = this.#core;
    const search = await discovery.search(tenant, intent);
    const { memory, vector } = search;
    const [clauses, predictor, models] = await Promise.all([
      clausesWithVectors(search, embedder, "query"),
      this.#predictors.of(memory),
      this.#models.live(memory),
      // Without the database there may be no declared edges, but still a suggestion.
      memories.analyzed(tenant).catch(() => undefined),
    ]);
    const evidence = [search, ...clauses].map((phrase) => memory.ranker.explain(phrase));
    const capabilities = findCapabilities(memory, search, embedder.thresholds.capability).map(
      (capability) => ({ ...capability, settled: settledArguments(intent, capability, memory) }),
    );
    return suggest(
      { intent: search.intent, vector, clauses, finished, takenIds, capabilities },
      {
        knowledge: this.#knowledgeOf(memory),
        judgement: models?.judgement ?? PRIOR_JUDGEMENT,
        isRelevant: (tool) => evidence.some((explain) => isRelevant(explain(tool), embedder.thresholds)),
        recipesFor: (tool) => predictor.recipesFor(tool),
      },
    );
  }

  async report(tenant: string): Promise<RankerReport> {
    const { embedder, memories } = this.#core;
    const memory = await memories.of(tenant);
    const live = await this.#models.live(memory);
    return {
      hasEmbeddings: embedder.isWorthTrying,
      traces: memory.position,
      isLive: live?.reranker !== undefined,
      training: live && { version: live.version, traces: live.position, contest: live.verdict },
    };
  }

  async train(memory: Memory): Promise<void> {
    await this.#models.train(memory);
    await this.#predictors.of(memory);
  }

  async rescore(
    memory: Memory,
    { vector }: Query,
    scores: ReadonlyMap<string, number>,
  ): Promise<ReadonlyMap<string, number> | undefined> {
    const reranker = (await this.#models.live(memory))?.reranker;
    // An endpoint can start giving vectors of another size under the same name.
    if (!vector || reranker?.weights.down[0]?.length !== vector.length) return undefined;
    const ranked = [...scores].map(([id, score]) => ({ id, score })).sort((a, b) => b.score - a.score);
    const head = rerank(reranker, vector, ranked.slice(0, RERANKED_MAX));
    return new Map([...scores, ...head.map(({ id, score }) => [id, score] as const)]);
  }

  stop(): Promise<void> {
    return this.#models.stop();
  }

  #knowledgeOf(memory: Memory): Knowledge {
    const stamp = [memory.position, memory.unembedded.intent.size, memory.ranker, memory.graph];
    const held = this.#knowledge.get(memory);
    if (held?.stamp.every((part, at) => part === stamp[at])) return held.knowledge;
    const declared = memory.graph.edges.filter(({ source }) => source === "user");
    const knowledge = {
      tools: new Map(memory.tools.map((tool) => [tool.id, factsOf(tool)])),
      precedents: new Precedents(
        historyOf(memory, PRECEDENTS_MAX),
        declared.map(({ from, to }) => [from, to]),
      ),
      relevance: relevanceBy(memory.ranker),
    };
    this.#knowledge.set(memory, { stamp, knowledge });
    return knowledge;
  }
}
