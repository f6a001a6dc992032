import type { Discovered, DiscoveredTool } from "@reprise/contracts";
import type { Logger } from "@reprise/platform/logging";
import { messageWithCauses } from "@reprise/util/errors";
import { within } from "@reprise/util/waiting";
import type { Embedder } from "../embedding/embedder.ts";
import { EXACT_SEARCH_ROWS_MAX, type VectorStore } from "../embedding/vector-store.ts";
import type { Extension } from "../extension.ts";
import { reliabilityOf } from "../graph/tool-graph.ts";
import { cleanIntent } from "../history/lessons.ts";
import type { Indexer } from "../memory/indexer.ts";
import type { Memories } from "../memory/memories.ts";
import type { Memory } from "../memory/memory.ts";
import { findCapabilities } from "./capability-search.ts";
import type { Query } from "./ranker.ts";
import { counted, reasonsFor } from "./reasons.ts";
import { keepRelevant, type Scored } from "./relevance.ts";

/** How long a search waits for the tables to catch up and for the model: when they are starting, and after that. */
const START_WAIT_MS = 10_000;
const CATCH_UP_WAIT_MS = 2000;
const NEAREST_TOOLS = 64;
const NEAREST_INTENTS = 32;
const RELATED_MAX = 3;
const RELATED_SCORE_MIN = 0.3;
/** The share of its score that a tool loses if it always fails. */
const UNRELIABILITY_WEIGHT = 0.3;

interface Parts {
  readonly logger: Logger;
  readonly memories: Memories;
  readonly indexer: Indexer;
  readonly embedder: Embedder;
  readonly vectors: VectorStore;
  readonly extensions: readonly Extension[];
  /** Asks for whatever a search found missing to be filled in behind it. */
  readonly onSearch: (memory: Memory) => void;
}

export interface Search extends Query {
  readonly memory: Memory;
  /** Why it has less to go on than it should. */
  readonly notice: string | undefined;
}

export class Discovery {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async discover(tenant: string, intent: string, limit: number): Promise<Discovered> {
    const search = await this.search(tenant, intent);
    const { memory, vector, notice } = search;
    const { thresholds } = this.#parts.embedder;
    const { scored, wasRescored } = await this.#score(search, await this.#near(search, limit));
    const named = memory.tools.filter(({ id, name }) => id === search.intent || name === search.intent);
    const tools: DiscoveredTool[] = named.map(({ id }) => ({ id, score: 1, reasons: ["has this name"] }));
    const options = { ranker: memory.ranker, query: search, threshold: thresholds.tool, limit };
    for (const { id, score, evidence } of keepRelevant(scored, options)) {
      if (named.some((tool) => tool.id === id)) continue;
      const reasons = reasonsFor(evidence, memory.graph.node(id));
      if (wasRescored) reasons.push("adjusted by the trained model");
      tools.push({ id, score: Math.min(score, 1), reasons });
    }
    return {
      tools: tools.slice(0, limit).map((tool) => ({ ...tool, ...adviceOn(tool.id, memory) })),
      capabilities: findCapabilities(memory, search, thresholds.capability).slice(0, limit),
      mode: vector ? "semantic" : "lexical",
      notice,
    };
  }

  /** Every tool, best first, whether or not it is relevant. */
  async rank(tenant: string, intent: string): Promise<Search & { tools: Scored[] }> {
    const search = await this.search(tenant, intent);
    return { ...search, tools: (await this.#score(search, undefined)).scored };
  }

  /** Gathers what there is to search with. It waits a little for what is missing, and then does without. */
  async search(tenant: string, rawIntent: string): Promise<Search> {
    const { embedder, memories, indexer, onSearch } = this.#parts;
    const intent = cleanIntent(rawIntent);
    const embedding = within(embedder.embed([intent], "query"), 2 * START_WAIT_MS);
    const retryForMs = memories.has(tenant) ? CATCH_UP_WAIT_MS : START_WAIT_MS;
    const loading = memories.has(tenant) ? memories.of(tenant) : memories.analyzed(tenant);
    const fresh = await this.#orNothing(within(loading, retryForMs));
    const memory = fresh ?? (await memories.stale(tenant));
    if (fresh) await this.#orNothing(within(indexer.prepare(memory), 1.5 * START_WAIT_MS));
    onSearch(memory);

    const [embedded] = (await embedding) ?? [];
    const waiting = memory.unembedded.tool.size;
    // Until every tool has a vector, those without one would always lose to those with one.
    const vector = waiting === 0 ? embedded : undefined;
    const notices = [
      !embedded && `This search was lexical. ${embedder.problem ?? "The embedding model is still loading."}`,
      embedded && !vector && `This search was lexical, with ${counted(waiting, "tool")} still to be indexed.`,
      !fresh && "The database is not ready, so recent runs were not taken into account.",
    ];
    return { memory, intent, vector, notice: notices.filter(Boolean).join(" ") || undefined };
  }

  /** Candidates from pgvector: the nearest tools, and those that served the nearest intents. */
  async #near({ memory, vector }: Search, limit: number): Promise<Set<string> | undefined> {
    const wanted = Math.max(NEAREST_TOOLS, limit);
    // So few are scored in memory sooner than the database can be asked.
    if (!vector || memory.tools.length <= Math.max(EXACT_SEARCH_ROWS_MAX, wanted)) return undefined;
    const nearest = this.#parts.vectors.nearest(memory.tenant, [
      { kind: "tool", vector, limit: wanted, among: memory.toolsByDigest.size },
      { kind: "intent", vector, limit: NEAREST_INTENTS, among: memory.examplesByDigest.size },
    ]);
    const [tools = [], intents = []] = (await this.#orNothing(within(nearest, CATCH_UP_WAIT_MS))) ?? [];
    // The table is down, or is being rebuilt: every tool is a candidate.
    if (tools.length < wanted) return undefined;
    return new Set([
      ...tools.flatMap((key) => memory.toolsByDigest.get(key) ?? []),
      ...intents.flatMap((key) => memory.examplesByDigest.get(key) ?? []).flatMap((episode) => episode.tools),
    ]);
  }

  async #score(
    search: Search,
    near: Set<string> | undefined,
  ): Promise<{ scored: Scored[]; wasRescored: boolean }> {
    const { memory } = search;
    const { ranker } = memory;
    const all = ranker.score(search, near);
    const entries = ranker.ids.map((id, index) => [id, all[index] ?? 0] as const);
    const plain: ReadonlyMap<string, number> = new Map(
      near ? entries.filter(([, score]) => score > 0) : entries,
    );
    let scores = plain;
    for (const extension of this.#parts.extensions) {
      scores = (await this.#orNothing(extension.rescore?.(memory, search, scores))) ?? scores;
    }
    const scored = [...scores].map(([id, score]) => {
      const node = memory.graph.node(id);
      return { id, score: score * (1 - UNRELIABILITY_WEIGHT * (node ? 1 - reliabilityOf(node) : 0)) };
    });
    const rankOf = ({ id }: Scored): number => memory.graph.node(id)?.rank ?? 0;
    return {
      scored: scored.sort((a, b) => b.score - a.score || rankOf(b) - rankOf(a)),
      wasRescored: scores !== plain,
    };
  }

  async #orNothing<Result>(work: Promise<Result> | undefined): Promise<Result | undefined> {
    try {
      return await work;
    } catch (error) {
      this.#parts.logger.warn(`A search goes on without part of its evidence: ${messageWithCauses(error)}`);
      return undefined;
    }
  }
}

function adviceOn(tool: string, memory: Memory): Pick<DiscoveredTool, "warnings" | "related"> {
  const warnings = memory.errors.warningsFor(tool);
  const related = memory.graph
    .neighbours(tool)
    .filter(({ id, score }) => score >= RELATED_SCORE_MIN && memory.offers(id))
    .slice(0, RELATED_MAX)
    .map(({ id }) => id);
  return { ...(warnings.length > 0 && { warnings }), ...(related.length > 0 && { related }) };
}
