import type { Control } from "@reprise/control";
import { Slicer } from "@reprise/util/slicing";
import { pause, within } from "@reprise/util/waiting";
import { LRUCache } from "lru-cache";
import type { Database } from "../database/database.ts";
import { loadGraph } from "../graph/graph-store.ts";
import { schemaHints } from "../graph/schema-hints.ts";
import { ToolGraph } from "../graph/tool-graph.ts";
import { CoalescedJobs } from "../jobs/coalesced-jobs.ts";
import { loadShapesOfTools } from "../shapes/shape-store.ts";
import type { EpisodeStore } from "./episode-store.ts";
import type { History } from "./history.ts";
import type { Projector } from "./projector.ts";
import { EPISODES_MAX, TenantView } from "./tenant-view.ts";

const TENANTS_IN_MEMORY_MAX = 100;
/** With nothing new in the history, how long shared tables are trusted not to have been rebuilt by another replica. */
const RECHECK_AFTER_MS = 5000;
/** A tenant is busy while its history grows at least this fast. */
const BUSY = { entries: 10, withinMs: 5000 };
const ARRIVAL = { waitMs: 100, pollMs: 2, remembered: 1000 };

interface CacheEntry {
  readonly view: TenantView;
  sequence: number;
  checkedAt: number;
  /** When the latest entries of its history came through this replica, oldest first. */
  readonly arrivals: number[];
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
  /** Views of the catalogue alone. Indexing its words takes long, so a view that follows the tables starts from one. */
  readonly #unloaded = new LRUCache<string, TenantView>({ max: TENANTS_IN_MEMORY_MAX });
  /** The latest runs whose traces came through this replica. */
  readonly #arrived = new LRUCache<string, true>({ max: ARRIVAL.remembered });
  readonly #refresh = new CoalescedJobs((tenant) => this.#catchUp(tenant));
  readonly #analysis = new CoalescedJobs((tenant) => this.#analyze(tenant));
  /** Counts the times that any view was said to be out of date, which a catch-up under way must not undo. */
  #invalidations = 0;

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

  /**
   * Up to date, or nothing if that takes too long. With `mayLag`, a busy tenant's is taken as it is, a few seconds old,
   * since catching up for each query would project its traces one by one.
   */
  async recent(
    tenant: string,
    { waitMs, mayLag }: { waitMs: number; mayLag: boolean },
  ): Promise<TenantView | undefined> {
    if (mayLag && this.#isBusy(tenant)) return this.cached(tenant);
    return within(this.has(tenant) ? this.of(tenant) : this.analyzed(tenant), waitMs);
  }

  /** Call it when the tenant's history has grown. */
  noteArrival(tenant: string, run: string | undefined): void {
    if (run !== undefined) this.#arrived.set(`${tenant} ${run}`, true);
    const arrivals = this.#entries.peek(tenant)?.arrivals;
    if (arrivals && arrivals.push(Date.now()) > BUSY.entries) arrivals.shift();
  }

  /** The wait is short, since the trace may go to another replica. A busy tenant's view lags in any case. */
  async untilArrived(tenant: string, run: string): Promise<void> {
    const endsAt = performance.now() + ARRIVAL.waitMs;
    const isAwaited = (): boolean => !this.#arrived.has(`${tenant} ${run}`) && !this.#isBusy(tenant);
    while (isAwaited() && performance.now() < endsAt) await pause(ARRIVAL.pollMs);
  }

  async hasHistory(tenant: string): Promise<boolean> {
    return (await this.#deps.history.lastSequence(tenant)) > 0;
  }

  has(tenant: string): boolean {
    return this.#entries.has(tenant);
  }

  /** What can be had without the database: the last known state, or else the catalogue alone. */
  async cached(tenant: string): Promise<TenantView> {
    const view = this.#entries.get(tenant)?.view ?? this.#unloadedView(tenant);
    await this.#readControl(view);
    return view;
  }

  /** Makes the next call look at the tables again. */
  invalidate(tenant: string): void {
    this.#invalidations++;
    const entry = this.#entries.get(tenant);
    if (entry) entry.checkedAt = 0;
  }

  evict(tenant: string): void {
    this.#invalidations++;
    this.#entries.delete(tenant);
    this.#unloaded.delete(tenant);
  }

  #isBusy(tenant: string): boolean {
    const since = this.#entries.peek(tenant)?.arrivals.at(-BUSY.entries);
    return since !== undefined && Date.now() - since < BUSY.withinMs;
  }

  #unloadedView(tenant: string): TenantView {
    const view = this.#unloaded.get(tenant) ?? new TenantView(tenant, "");
    this.#unloaded.set(tenant, view);
    return view;
  }

  #isTrusted({ checkedAt }: CacheEntry): boolean {
    return this.#deps.database.isShared ? Date.now() - checkedAt < RECHECK_AFTER_MS : checkedAt > 0;
  }

  async #catchUp(tenant: string): Promise<CacheEntry> {
    const { history, projector } = this.#deps;
    let entry = this.#entries.get(tenant);
    if (entry && this.#isTrusted(entry) && entry.sequence >= (await history.lastSequence(tenant))) {
      await this.#readControl(entry.view);
      return entry;
    }
    const invalidations = this.#invalidations;
    const { sequence, position, generation } = await projector.catchUp(tenant);
    if (entry?.view.generation !== generation) {
      const unloaded = this.#unloadedView(tenant);
      // It stays on hand for searches while it fills, but one that was left half filled may be of other tables.
      const isUsable = unloaded.generation === "" || unloaded.generation === generation;
      const view = isUsable ? Object.assign(unloaded, { generation }) : new TenantView(tenant, generation);
      entry = { view, sequence: 0, checkedAt: 0, arrivals: [] };
    }
    const { view } = entry;
    await this.#readControl(view);
    if (position > view.position) await this.#advance(view, position);
    const checkedAt = invalidations === this.#invalidations ? Date.now() : 0;
    this.#entries.set(tenant, Object.assign(entry, { sequence, checkedAt }));
    this.#unloaded.delete(tenant);
    return entry;
  }

  /** The view changes only once all has been read, so that a fault leaves it in step with its position. */
  async #advance(view: TenantView, position: number): Promise<void> {
    const { database, episodes } = this.#deps;
    const { tenant } = view;
    const after = Math.max(view.position, position - EPISODES_MAX);
    const fresh = await Array.fromAsync(episodes.summaries(tenant, { after }));
    const called = new Set(
      fresh.flatMap(({ tools, errors }) => [...tools, ...errors.map(({ tool }) => tool)]),
    );
    const changed = after === view.position ? [...called] : undefined;
    const shapes = await database.inTenant(tenant, (db) => loadShapesOfTools(db, tenant, changed));
    for (const { definition, shape } of shapes) view.shapes.set(definition, shape);
    const slicer = new Slicer();
    for (const episode of fresh) {
      await slicer.spendOn(episode);
      view.add(episode);
    }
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
