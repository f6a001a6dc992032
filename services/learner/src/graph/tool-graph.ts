import type { GraphEdge, GraphNode } from "@reprise/contracts";
import { DirectedGraph, UndirectedGraph } from "graphology";
import louvainModule from "graphology-communities-louvain";
import pagerankModule from "graphology-metrics/centrality/pagerank.js";
import dijkstra from "graphology-shortest-path/dijkstra.js";
import type { Link } from "../episodes/episode.ts";
import type { NodeRow, StoredGraph } from "./graph-store.ts";

// Both are CommonJS modules whose types claim a default export.
const louvain = louvainModule as unknown as typeof louvainModule.default;
const pagerank = pagerankModule as unknown as typeof pagerankModule.default;

const HINT_CONFIDENCE = 0.2;
const USER_CONFIDENCE = 0.9;
const PAGERANK_ITERATIONS_MAX = 500;
/** Every tool starts with this many imagined successes, so that one failure does not bury it. */
const PRIOR_SUCCESSES = 3;

type Weighted = { weight: number };

/** From 1, for a tool that has never let anyone down, towards 0. A skip counts for half a failure. */
export function reliabilityOf({ uses, failures, rejections, skips }: Omit<NodeRow, "id" | "kind">): number {
  return 1 - (failures + rejections + skips / 2) / (uses + rejections + skips + PRIOR_SUCCESSES);
}

function edgesOf({ nodes, edges }: StoredGraph, hints: readonly Link[]): GraphEdge[] {
  const uses = new Map(nodes.map((node) => [node.id, node.uses]));
  const stored = edges.map(({ from_node: from, to_node: to, kind, source, count, last_seen_at }) => {
    // The share of the first tool's runs that went on to the second, shrunk while they are few.
    const confidence =
      source === "user" ? USER_CONFIDENCE : count / (Math.max(uses.get(from) ?? 0, count) + 1);
    return { from, to, kind, source, count, confidence, lastSeenAt: last_seen_at };
  });
  const hinted = hints.map(([from, to]): GraphEdge => ({
    from,
    to,
    kind: "data",
    source: "hint",
    count: 0,
    confidence: HINT_CONFIDENCE,
  }));
  return [...stored, ...hinted];
}

/** A tenant's tools and operations, with all that is derived from how they connect. It never changes once made. */
export class ToolGraph {
  readonly nodes: readonly GraphNode[];
  readonly edges: readonly GraphEdge[];
  // The libraries give their results as plain objects, so nodes are keyed by number rather than by users' names.
  readonly #keys: ReadonlyMap<string, number>;
  /** Tools only, with the most confident edge between each two. */
  readonly #flow = new DirectedGraph<object, Weighted>();
  /** Tools only, without direction or hints. */
  readonly #cooccurrence = new UndirectedGraph<object, Weighted>();

  constructor(stored: StoredGraph = { nodes: [], edges: [] }, hints: readonly Link[] = []) {
    this.edges = edgesOf(stored, hints);
    const rows = new Map(stored.nodes.map((node) => [node.id, node]));
    for (const id of this.edges.flatMap(({ from, to }) => [from, to])) {
      if (!rows.has(id)) rows.set(id, { id, kind: "tool", uses: 0, failures: 0, rejections: 0, skips: 0 });
    }
    this.#keys = new Map([...rows.keys()].map((id, key) => [id, key]));

    const whole = new DirectedGraph<object, Weighted>();
    for (const key of this.#keys.values()) whole.addNode(key);
    for (const { from, to, source, confidence } of this.edges) {
      const [a, b] = [this.#keys.get(from), this.#keys.get(to)];
      const strongest = ({ weight = 0 }): Weighted => ({ weight: Math.max(weight, confidence) });
      whole.updateEdge(a, b, strongest);
      if (rows.get(from)?.kind !== "tool" || rows.get(to)?.kind !== "tool") continue;
      this.#flow.updateEdge(a, b, strongest);
      if (source !== "hint") this.#cooccurrence.updateEdge(a, b, strongest);
    }

    const options = { getEdgeWeight: "weight", maxIterations: PAGERANK_ITERATIONS_MAX } as const;
    const ranks = whole.order > 0 ? pagerank(whole, options) : {};
    // Without the random walk, equal graphs give equal communities.
    const communities = louvain(this.#cooccurrence, { getEdgeWeight: "weight", randomWalk: false });
    this.nodes = [...rows.values()].map((row, key) => ({
      ...row,
      rank: (ranks[key] ?? 0) * reliabilityOf(row),
      community: communities[key],
    }));
  }

  node(id: string): GraphNode | undefined {
    return this.nodes[this.#keys.get(id) ?? -1];
  }

  /** Tools that go with this one, best first: by their own edge, plus Adamic-Adar over the neighbors they share. */
  neighbors(id: string): { id: string; score: number }[] {
    const key = String(this.#keys.get(id));
    if (!this.#cooccurrence.hasNode(key)) return [];
    const scores = new Map<string, number>();
    const add = (other: string, score: number): unknown =>
      scores.set(other, (scores.get(other) ?? 0) + score);
    for (const shared of this.#cooccurrence.neighbors(key)) {
      const weight = this.#cooccurrence.getEdgeAttribute(key, shared, "weight");
      add(shared, weight);
      for (const other of this.#cooccurrence.neighbors(shared)) {
        const onward = this.#cooccurrence.getEdgeAttribute(shared, other, "weight");
        if (other !== key) add(other, (weight * onward) / Math.log(1 + this.#cooccurrence.degree(shared)));
      }
    }
    return [...scores]
      .map(([other, score]) => ({ id: this.#idOf(other), score }))
      .sort((a, b) => b.score - a.score);
  }

  /** The most confident path from one tool to another, both included. Empty when there is none. */
  path(from: string, to: string): string[] {
    const [a, b] = [String(this.#keys.get(from)), String(this.#keys.get(to))];
    if (!this.#flow.hasNode(a) || !this.#flow.hasNode(b)) return [];
    const keys: string[] | null = dijkstra.bidirectional(this.#flow, a, b, (_edge, { weight }) => 1 / weight);
    return (keys ?? []).map((key) => this.#idOf(key));
  }

  communities(): { community: number; tools: string[] }[] {
    const groups = Map.groupBy(
      this.nodes.toSorted((a, b) => b.rank - a.rank),
      ({ community }) => community,
    );
    return [...groups].flatMap(([community, members]) =>
      community === undefined || members.length < 2
        ? []
        : [{ community, tools: members.map(({ id }) => id) }],
    );
  }

  #idOf(key: string): string {
    return this.nodes[Number(key)]?.id ?? key;
  }
}
