import type { Control } from "@reprise/control";
import { LRUCache } from "lru-cache";
import type { Database } from "../database/database.ts";
import { loadGraph } from "../graph/graph-store.ts";
import { schemaHints } from "../graph/schema-hints.ts";
import { ToolGraph } from "../graph/tool-graph.ts";
import { CoalescedJobs } from "../jobs/coalesced-jobs.ts";
import type { EpisodeStore } from "./episode-store.ts";
import type { History } from "./history.ts";
import type { Projector } from "./projector.ts";
import { EPISODES_MAX, TenantView } from "./tenant-view.ts";

const TENANTS_IN_MEMORY_MAX = 100;
/** With nothing new in the history, how long the tables are trusted not to have been rebuilt by another replica. */
const RECHECK_AFTER_MS = 5000;

interface CacheEntry {
  readonly view: TenantView;
  sequence: number;
  checkedAt: number;
  graphOf?: { readonly sequence: number; readonly tools: TenantView["tools"] };
}

interface Dependencies {
  readonly control: Control;
  readonly database: Database;
  readonly history: History;
  readonly projector: Projector;
  readonly episodes: EpisodeStore;
}

/** Keeps each busy tenant's `TenantView` in step with the log and the tables. */
export class TenantViews {
  readonly #deps: Dependencies;
  readonly #entries = new LRUCache<string, CacheEntry>({ max: TENANTS_IN_MEMORY_MAX });
  readonly #refresh = new CoalescedJobs((tenant) => this.#catchUp(tenant));
  readonly #analysis = new CoalescedJobs((tenant) => this.#analyze(tenant));

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** With every trace and tool that the log held at the call. Vectors and the graph may lag. */
  async of(tenant: string): Promise<TenantView> {
    return (await this.#refresh.run(tenant)).view;
  }

  /** The same, with its graph brought up to date as well. */
  analyzed(tenant: string): Promise<TenantView> {
    return this.#analysis.run(tenant);
  }

  has(tenant: string): boolean {
    return this.#entries.has(tenant);
  }

  /** What can be had without the database: the last known state, or else the catalogue alone. */
  async cached(tenant: string): Promise<TenantView> {
    const view = this.#entries.get(tenant)?.view ?? new TenantView(tenant, "");
    await this.#readControl(view);
    return view;
  }

  /** Makes the next call look at the tables again. */
  invalidate(tenant: string): void {
    const entry = this.#entries.get(tenant);
    if (entry) entry.checkedAt = 0;
  }

  evict(tenant: string): void {
    this.#entries.delete(tenant);
  }

  async #catchUp(tenant: string): Promise<CacheEntry> {
    const { history, projector, episodes } = this.#deps;
    let entry = this.#entries.get(tenant);
    const isTrusted = entry && Date.now() - entry.checkedAt < RECHECK_AFTER_MS;
    if (entry && isTrusted && entry.sequence >= (await history.lastSequence(tenant))) {
      await this.#readControl(entry.view);
      return entry;
    }
    const { sequence, position, generation } = await projector.catchUp(tenant);
    if (entry?.view.generation !== generation) {
      entry = { view: new TenantView(tenant, generation), sequence: 0, checkedAt: 0 };
    }
    const { view } = entry;
    await this.#readControl(view);
    if (position > view.position) {
      const after = Math.max(view.position, position - EPISODES_MAX);
      for await (const episode of episodes.summaries(tenant, { after })) view.add(episode);
    }
    this.#entries.set(tenant, Object.assign(entry, { sequence, checkedAt: Date.now() }));
    return entry;
  }

  async #readControl(view: TenantView): Promise<void> {
    const { catalogue, capabilities } = this.#deps.control;
    view.setControl(
      ...(await Promise.all([catalogue.latest(view.tenant), capabilities.latest(view.tenant)])),
    );
  }

  async #analyze(tenant: string): Promise<TenantView> {
    const entry = await this.#refresh.run(tenant);
    const { view, sequence } = entry;
    const { tools } = view;
    if (entry.graphOf?.sequence === sequence && entry.graphOf.tools === tools) return view;
    const stored = await this.#deps.database.inTenant(tenant, (db) => loadGraph(db, tenant));
    view.graph = new ToolGraph(stored, schemaHints(tools));
    entry.graphOf = { sequence, tools };
    return view;
  }
}
