import type { Config } from "@reprise/config";
import type { GraphView } from "@reprise/contracts";
import type { TenantView } from "../projection/tenant-view.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import type { CapabilityState, CapabilityStore } from "./capability-store.ts";
import { covers, programOfCluster, runsNeededFor, runsOfClusters } from "./clusters.ts";
import { type Promoter, variantsIn } from "./promoter.ts";

interface Dependencies {
  readonly learning: Config["learning"];
  readonly views: TenantViews;
  readonly store: CapabilityStore;
  readonly promoter: Promoter;
}

type Clusters = Pick<GraphView, "candidates" | "covered">;

/** Follows the clusters of the tool graph through to capabilities. */
export class ClusterPromoter {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Promotes the candidates that are ready, and gives the graph as it then is. */
  async reconcile(tenant: string): Promise<GraphView> {
    const { learning, views, store, promoter } = this.#deps;
    const { promotion } = learning;
    const view = await views.analyzed(tenant);
    const state = await store.latest(tenant);
    let clusters = this.#clustersOf(view, state);
    const ready = clusters.candidates.filter(({ runs, runsNeeded }) => runs >= runsNeeded);
    if (promotion.automatic && ready.length > 0) {
      // A program that qualifies by itself comes first.
      await promoter.reconcile(tenant);
      const variants = variantsIn(view, state);
      for (const { tools } of ready) {
        const { capabilities } = await store.latest(tenant);
        if (capabilities.some((each) => covers(each.tools, tools))) continue;
        const pattern = programOfCluster(tools, variants, promotion, Date.now());
        if (pattern) await promoter.promote(view, pattern);
      }
      clusters = this.#clustersOf(view, await store.latest(tenant));
    }
    return { nodes: [...view.graph.nodes], edges: [...view.graph.edges], ...clusters };
  }

  #clustersOf(view: TenantView, { capabilities, suppressedAt }: CapabilityState): Clusters {
    const all = view.graph
      .communities()
      .map(({ community, tools }) => ({ community, tools: tools.filter((tool) => view.offers(tool)) }))
      .filter(({ tools }) => tools.length > 1);
    const runsOfEach = runsOfClusters(
      view.episodes,
      all.map(({ tools }) => tools),
    );
    const runsNeeded = runsNeededFor(this.#deps.learning.promotion);
    const clusters: Clusters = { candidates: [], covered: [] };
    for (const [index, cluster] of all.entries()) {
      const runs = runsOfEach[index] ?? [];
      const covering = capabilities.filter(({ tools }) => covers(tools, cluster.tools));
      const [first] = covering.toSorted((a, b) => a.createdAt - b.createdAt);
      // Deleting its capability starts the count again, or other code would take that one's place at once.
      const since = runs.reduce(
        (at, { program }) => Math.max(at, suppressedAt.get(program?.fingerprint ?? "") ?? 0),
        0,
      );
      if (first) clusters.covered.push({ ...cluster, capability: first.name });
      else
        clusters.candidates.push({
          ...cluster,
          runs: runs.filter(({ at }) => at > since).length,
          runsNeeded,
        });
    }
    return clusters;
  }
}
