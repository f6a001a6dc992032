import { type RebuildReport, RefusedError, type RunRef, type Trace } from "@reprise/contracts";
import { announceErasure } from "@reprise/platform/context";
import type { CapabilityStore } from "../capabilities/capability-store.ts";
import type { Database } from "../database/database.ts";
import { importedEpisodeId } from "../episodes/extraction.ts";
import type { ProgramGeneralizer } from "../programs/program-generalizer.ts";
import { type ErasureDependencies, repeatErasure } from "../projection/erasure.ts";
import type { TraceSelection } from "../projection/forgetting.ts";
import type { History, HistoryEvent } from "../projection/history.ts";
import type { Projector } from "../projection/projector.ts";
import type { TenantViews } from "../projection/tenant-views.ts";
import type { LearningScheduler } from "../training/learning-scheduler.ts";
import type { TrainingRunner } from "../training/training-runner.ts";

interface Dependencies extends ErasureDependencies {
  readonly database: Database;
  readonly history: History;
  readonly projector: Projector;
  readonly views: TenantViews;
  readonly generalizer: ProgramGeneralizer;
  readonly capabilities: CapabilityStore;
  readonly scheduler: LearningScheduler;
  readonly training: TrainingRunner;
}

/** The write side: what enters a tenant's history, what is erased from it, and its replay. */
export class Ingestion {
  readonly #deps: Dependencies;
  /** Tenants whose last expiry was finished here, so that their tables hold nothing that has left the history. */
  readonly #swept = new Set<string>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /** Durable once it resolves, whatever the state of the database. */
  async record(tenant: string, event: HistoryEvent, dedupeId?: string): Promise<void> {
    await this.#deps.history.append(tenant, event, dedupeId);
    this.#deps.views.noteArrival(tenant, event.type === "run.traced" ? event.trace.run : undefined);
    this.#deps.scheduler.learnSoon(tenant);
  }

  async recordRun(tenant: string, trace: Trace): Promise<void> {
    await this.record(tenant, { type: "run.traced", trace }, trace.run);
    await repeatErasure(this.#deps, { tenant, run: trace.run });
  }

  async declareEdge(tenant: string, from: string, to: string): Promise<void> {
    const view = await this.#deps.views.cached(tenant);
    const unknown = [from, to].find((tool) => !view.offers(tool));
    if (unknown !== undefined) throw new RefusedError("not_found", `There is no tool "${unknown}".`);
    if (from === to) throw new RefusedError("invalid_request", "An edge joins two different tools.");
    await this.record(tenant, { type: "edge.declared", from, to });
  }

  async eraseRun(ref: RunRef): Promise<void> {
    const { history, capabilities } = this.#deps;
    await history.erase(ref);
    try {
      await this.#forget(ref.tenant, { kind: "ids", ids: [ref.run] });
    } finally {
      // After its trace, so that the run is not promoted again, but also while the database is away.
      await capabilities.eraseRun(ref);
      announceErasure(this.#deps, ref.tenant);
    }
    await this.#scrub();
  }

  async eraseImports(tenant: string, ids: readonly string[] | undefined): Promise<number> {
    const erased = await this.#deps.history.eraseImports(tenant, ids);
    await this.#forget(tenant, ids ? { kind: "ids", ids: ids.map(importedEpisodeId) } : { kind: "imports" });
    announceErasure(this.#deps, tenant);
    await this.#scrub();
    return erased;
  }

  /** Weights are only numbers, so they stay until the next training. */
  async expire(tenant: string, before: number): Promise<void> {
    const { database, history, projector, capabilities } = this.#deps;
    const wasSwept = this.#swept.delete(tenant);
    const hadTraces = await history.expire(tenant, before);
    const maySleepOn = database.isAsleep && wasSwept && !hadTraces;
    const hadRows =
      !maySleepOn && (await projector.forget(tenant, { kind: "expired", before }, hadTraces)) > 0;
    this.#swept.add(tenant);
    if (hadRows) this.evict(tenant);
    const hadCapabilities = await capabilities.expire(tenant, before);
    if (!hadTraces && !hadRows && !hadCapabilities) return;
    announceErasure(this.#deps, tenant);
    await this.#scrub();
  }

  /** Weights cannot give one trace back, so the tenant's are fitted again. */
  async #forget(tenant: string, selection: TraceSelection): Promise<void> {
    const { database, projector, training } = this.#deps;
    await projector.forget(tenant, selection);
    await database.inTenant(tenant, (db) =>
      db.deleteFrom("foresight_models").where("tenant", "=", tenant).execute(),
    );
    this.evict(tenant);
    await training.request(tenant);
  }

  async #scrub(): Promise<void> {
    await Promise.all([this.#deps.bus.storage.scrub(), this.#deps.database.scrub()]);
  }

  async removeTenant(tenant: string): Promise<void> {
    await this.#deps.database.removeTenant(tenant);
    this.evict(tenant);
  }

  /** Drops what this replica holds of the tenant in memory, and soon reads again what is left, so that no search need. */
  evict(tenant: string): void {
    if (this.#deps.views.has(tenant)) this.#deps.scheduler.learnSoon(tenant);
    this.#deps.views.evict(tenant);
    this.#deps.generalizer.clearCache();
  }

  /** Resolves once the tables are whole again, apart from vectors and weights, which training then restores. */
  async rebuild(tenant: string, everyTenant: boolean): Promise<RebuildReport> {
    const { history, projector, views, training } = this.#deps;
    const tenants = [];
    for (const id of new Set([tenant, ...(everyTenant ? await history.tenants() : [])])) {
      await projector.reset(id);
      const { position } = await projector.catchUp(id);
      views.invalidate(id);
      await training.request(id);
      tenants.push({ id, traces: position });
    }
    return { tenants };
  }
}
