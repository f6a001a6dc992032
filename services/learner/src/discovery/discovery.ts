import type { Discovered, DiscoveredTool } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { within } from "@reprise/util/waiting";
import type { Database } from "../database/database.ts";
import type { Embedder } from "../embedding/embedder.ts";
import { EXACT_SEARCH_ROWS_MAX, type VectorStore } from "../embedding/vector-store.ts";
import { cleanIntent } from "../episodes/extraction.ts";
import { findExample } from "../examples/find-example.ts";
import { reliabilityOf } from "../graph/tool-graph.ts";
import { Deadline } from "../jobs/deadline.ts";
import { warningsFor } from "../pitfalls/warnings.ts";
import type { Indexer } from "../projection/indexer.ts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import { blendParts, partsOfIntent } from "../retrieval/parts.ts";
import type { Query } from "../retrieval/ranker.ts";
import { keepRelevant, type Scored } from "../retrieval/relevance.ts";
import { rerank, RERANKED_MAX } from "../shgat/reranker.ts";
import { topicOf } from "../text/topic.ts";
import type { LearningScheduler } from "../training/learning-scheduler.ts";
import type { ModelRegistry } from "../training/model-registry.ts";
import { findCapabilities } from "./capability-search.ts";
import { counted, reasonsFor } from "./reasons.ts";

/** For an asker that names no time: how long it waits in all, and for tables that are starting or catching up. */
const PATIENT_WAIT_MS = 20_000;
const START_WAIT_MS = 10_000;
const CATCH_UP_WAIT_MS = 2000;
/** Scoring every tool in memory is a good substitute, so the nearest get only this share of the time that is left. */
const NEAREST_WAIT_SHARE = 0.1;
const NEAREST_TOOLS = 64;
const NEAREST_INTENTS = 32;
const NEAREST_TO_PART = 16;
const RELATED_MAX = 3;
const RELATED_SCORE_MIN = 0.3;
/** The share of its score that a tool loses if it always fails. */
const UNRELIABILITY_WEIGHT = 0.3;

interface Dependencies {
  readonly logger: Logger;
  readonly database: Database;
  readonly views: TenantViews;
  readonly indexer: Indexer;
  readonly embedder: Embedder;
  readonly vectors: VectorStore;
  readonly models: ModelRegistry;
  readonly scheduler: LearningScheduler;
}

interface Search extends Query {
  readonly view: TenantView;
  /** What capabilities and examples are compared with. */
  readonly topic: Query;
  /** Why it has less to go on than it should. */
  readonly notice: string | undefined;
  readonly deadline: Deadline;
}

export class Discovery {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async discover(tenant: string, intent: string, limit: number, waitMs?: number): Promise<Discovered> {
    const search = await this.search(tenant, intent, waitMs);
    const { view, vector, notice } = search;
    const { thresholds } = this.#deps.embedder;
    const parts = await this.#partsOf(search);
    const { scored, wasRescored } = await this.#score(search, parts, await this.#near(search, parts, limit));
    const named = view.tools.filter(({ id, name }) => id === search.intent || name === search.intent);
    const tools: DiscoveredTool[] = named.map(({ id }) => ({ id, score: 1, reasons: ["has this name"] }));
    const options = { ranker: view.ranker, query: search, parts, threshold: thresholds.tool, limit };
    for (const { id, score, evidence } of keepRelevant(scored, options)) {
      if (named.some((tool) => tool.id === id)) continue;
      const reasons = reasonsFor(evidence, view.graph.node(id));
      if (evidence.intent !== search.intent) reasons.unshift(`for the part: ${evidence.intent}`);
      if (wasRescored) reasons.push("adjusted by the trained model");
      tools.push({ id, score: Math.max(0, Math.min(score, 1)), reasons });
    }
    const found = {
      tools: tools.slice(0, limit).map((tool) => ({ ...tool, ...adviceOn(tool.id, view) })),
      capabilities: findCapabilities(view, search, thresholds.capability).slice(0, limit),
    };
    return {
      ...found,
      ...findExample({ ...search, threshold: thresholds.capability }, found),
      mode: vector ? "semantic" : "lexical",
      notice,
    };
  }

  /** Gathers what there is to search with. It waits up to `waitMs` for what is missing, and then does without. */
  async search(tenant: string, rawIntent: string, waitMs?: number): Promise<Search> {
    const { embedder, views, indexer, scheduler } = this.#deps;
    const deadline = new Deadline(waitMs ?? PATIENT_WAIT_MS);
    const intent = cleanIntent(rawIntent);
    scheduler.indexSoon(tenant);
    const embedding = this.#vectorOf(await views.cached(tenant), intent);
    const { fresh, notice } = await this.#load(tenant, deadline, waitMs !== undefined);
    const view = fresh ?? (await views.cached(tenant));
    if (fresh) await this.#orNothing(deadline.wait(indexer.prepare(view, deadline.leftMs)));

    // Until every tool has a vector, those without one would always lose to those with one.
    const waiting = view.unembedded.tool.size;
    const vector = waiting === 0 ? await this.#inTime(embedding, deadline) : undefined;
    const cause =
      embedder.problem ??
      (waiting > 0
        ? `It has ${counted(waiting, "tool")} still to index.`
        : "The embedding model is still loading.");
    const notices = [!vector && `This search was lexical. ${cause}`, notice];
    const topic = await this.#topicOf(view, { intent, vector }, deadline);
    return { view, intent, vector, topic, deadline, notice: notices.filter(Boolean).join(" ") || undefined };
  }

  /** A view that is only a little behind needs no notice. */
  async #load(
    tenant: string,
    { leftMs }: Deadline,
    isHurried: boolean,
  ): Promise<{ fresh?: TenantView | undefined; notice?: string }> {
    const { views } = this.#deps;
    // A new installation has learned nothing, and its vectors take longer than a short wait.
    if (isHurried && !views.has(tenant) && !(await views.hasHistory(tenant))) return {};
    const waitMs = Math.min(leftMs, views.has(tenant) ? CATCH_UP_WAIT_MS : START_WAIT_MS);
    const loading = views.recent(tenant, { waitMs, mayLag: isHurried });
    const loaded = await this.#orNothing(loading.then((fresh) => ({ fresh })));
    if (!loaded) return { notice: "The database is away, so recent runs were not taken into account." };
    return views.has(tenant)
      ? loaded
      : { notice: "Past runs are still being read, and were not taken into account." };
  }

  /** An intent that a run or a capability has had needs no model. */
  async #vectorOf(view: TenantView, intent: string): Promise<Float32Array | undefined> {
    return view.vectorOf(intent) ?? (await this.#deps.embedder.embed([intent], "query"))?.[0];
  }

  /** A model that is only slow, as an endpoint may always be, is still worth waiting for. */
  #inTime<Result>(embedding: Promise<Result>, { leftMs }: Deadline): Promise<Result | undefined> {
    return within(embedding, Math.max(leftMs, this.#deps.embedder.isCold ? 0 : START_WAIT_MS));
  }

  /** Those that get no vector in time go by their words. */
  async #partsOf({ intent, vector, deadline }: Search): Promise<Query[]> {
    const texts = partsOfIntent(intent);
    const isWanted = vector !== undefined && texts.length > 0;
    const vectors = isWanted ? await this.#inTime(this.#deps.embedder.embed(texts, "query"), deadline) : [];
    return texts.map((text, at) => ({ intent: text, vector: vectors?.[at] }));
  }

  async #topicOf(view: TenantView, { intent, vector }: Query, deadline: Deadline): Promise<Query> {
    const topic = topicOf(intent);
    const isCompared = view.capabilities.length + view.programs.topics.length > 0;
    if (!vector || topic === intent || !isCompared) return { intent: topic, vector };
    return { intent: topic, vector: await this.#inTime(this.#vectorOf(view, topic), deadline) };
  }

  /** Candidates from pgvector: the nearest tools, and those that served the nearest intents. */
  async #near(
    { view, vector, deadline }: Search,
    parts: readonly Query[],
    limit: number,
  ): Promise<Set<string> | undefined> {
    const wanted = Math.max(NEAREST_TOOLS, limit);
    // So few are scored in memory sooner than the database can be asked.
    if (!vector || view.tools.length <= Math.max(EXACT_SEARCH_ROWS_MAX, wanted)) return undefined;
    if (this.#deps.database.isAsleep) return undefined;
    const nearest = this.#deps.vectors.nearest(view.tenant, [
      { kind: "tool", vector, limit: wanted, among: view.toolsByDigest.size },
      { kind: "intent", vector, limit: NEAREST_INTENTS, among: view.examplesByDigest.size },
      ...parts
        .flatMap((part) => part.vector ?? [])
        .map((each) => ({
          kind: "tool" as const,
          vector: each,
          limit: NEAREST_TO_PART,
          among: view.toolsByDigest.size,
        })),
    ]);
    const [tools = [], intents = [], ...ofParts] =
      (await this.#orNothing(within(nearest, NEAREST_WAIT_SHARE * deadline.leftMs))) ?? [];
    // The table is slow or down, or is being rebuilt: every tool is a candidate.
    if (tools.length < wanted) return undefined;
    return new Set([
      ...[tools, ...ofParts].flat().flatMap((key) => view.toolsByDigest.get(key) ?? []),
      ...intents.flatMap((key) => view.examplesByDigest.get(key) ?? []).flatMap((episode) => episode.tools),
    ]);
  }

  async #score(
    search: Search,
    parts: readonly Query[],
    near: Set<string> | undefined,
  ): Promise<{ scored: Scored[]; wasRescored: boolean }> {
    const { view } = search;
    const { ranker } = view;
    const plain = ranker.score(search, near);
    const whole = (await this.#orNothing(this.#rerank(search, ranker.ids, plain))) ?? plain;
    const ofParts = parts.map((part) => ranker.score(part, near));
    const scores = blendParts(whole, ofParts);
    const scored = ranker.ids.flatMap((id, at) => {
      if (plain[at]! <= 0 && ofParts.every((part) => part[at]! <= 0)) return [];
      const node = view.graph.node(id);
      return { id, score: scores[at]! * (1 - UNRELIABILITY_WEIGHT * (node ? 1 - reliabilityOf(node) : 0)) };
    });
    const rankOf = ({ id }: Scored): number => view.graph.node(id)?.rank ?? 0;
    return {
      scored: scored.sort((a, b) => b.score - a.score || rankOf(b) - rankOf(a)),
      wasRescored: whole !== plain,
    };
  }

  /** New scores for the same tools, or nothing if no trained model is live. */
  async #rerank(
    { view, vector, deadline }: Search,
    ids: readonly string[],
    scores: Float64Array,
  ): Promise<Float64Array | undefined> {
    const reranker = (await this.#deps.models.live(view, deadline.leftMs))?.reranker;
    // An endpoint can start giving vectors of another size under the same name.
    if (!vector || reranker?.weights.down[0]?.length !== vector.length) return undefined;
    const ranked = ids.map((id, at) => ({ id, score: scores[at]! })).sort((a, b) => b.score - a.score);
    const head = new Map(
      rerank(reranker, vector, ranked.slice(0, RERANKED_MAX)).map(({ id, score }) => [id, score]),
    );
    return scores.map((score, at) => head.get(ids[at]!) ?? score);
  }

  async #orNothing<Result>(work: Promise<Result>): Promise<Result | undefined> {
    try {
      return await work;
    } catch (error) {
      this.#deps.logger.warn(`A search goes on without part of its evidence: ${messageWithCauses(error)}`);
      return undefined;
    }
  }
}

function adviceOn(tool: string, view: TenantView): Pick<DiscoveredTool, "warnings" | "related"> {
  const warnings = warningsFor(tool, view);
  const related = view.graph
    .neighbors(tool)
    .filter(({ id, score }) => score >= RELATED_SCORE_MIN && view.offers(id))
    .slice(0, RELATED_MAX)
    .map(({ id }) => id);
  return { ...(warnings.length > 0 && { warnings }), ...(related.length > 0 && { related }) };
}
