import type { Bus } from "@reprise/bus";
import type { Config } from "@reprise/config";
import type { CacheStatistics, RunEvent } from "@reprise/contracts";
import type { Control } from "@reprise/control";
import type { Meter } from "@reprise/platform/telemetry";
import type { RunState } from "@reprise/run";
import { canonicalJson, type Json, sameJson } from "@reprise/util/json";
import { cacheScopeOf } from "../calls/acting-person.ts";
import type { CachedCall, Keep, ReadCache } from "../calls/read-cache.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { CacheStore, type Slot } from "./cache-store.ts";
import { CapabilityResults } from "./capability-results.ts";
import { readStamps, renewStamps, scopesHitBy, scopesOf, type Stamped } from "./stamps.ts";

interface Dependencies {
  readonly bus: Pick<Bus, "records">;
  readonly control: Control;
  readonly meter: Meter;
  readonly settings: Config["cache"];
  readonly toolbox: Toolbox;
}

interface CachedRead {
  readonly value: Json;
  readonly stamps: Stamped;
}

/** Keeps reads and capabilities' results where that is configured. */
export class ResultCache implements ReadCache {
  readonly name = "cache";
  readonly capabilities: CapabilityResults;
  readonly #dependencies: Dependencies;
  readonly #store: CacheStore;

  constructor(dependencies: Dependencies) {
    this.#dependencies = dependencies;
    this.#store = new CacheStore(dependencies.settings, dependencies.meter);
    this.capabilities = new CapabilityResults(this.#store, dependencies.bus.records, dependencies.toolbox);
  }

  async lookUp({ state, tool, args }: CachedCall): ReturnType<ReadCache["lookUp"]> {
    const { cacheTtlMs } = tool;
    if (cacheTtlMs === undefined || tool.stateful) return {};
    const scope = await cacheScopeOf(this.#dependencies.toolbox, state, tool);
    if (scope === undefined) return {};
    const { tenant } = state.submission;
    const slot: Slot = {
      tenant,
      level: "reads",
      key: [tool.id, tool.digest, tool.source, scope, canonicalJson(args)],
    };
    const stamps = await readStamps(
      this.#dependencies.bus.records,
      tenant,
      scopesOf([tool.id], tool.invalidationTriggers),
    );
    const cached = await this.#store.get<CachedRead>(slot, (entry) => sameJson(entry.stamps, stamps));
    const keep: Keep = (value, durationMs) =>
      this.#store.set(slot, { value, stamps }, { ttlMs: cacheTtlMs, durationMs });
    return cached ?? { keep };
  }

  /** A write that nothing cached depends on costs no trip to the log. */
  async invalidate(tenant: string, tool: string): Promise<void> {
    const { bus, control, toolbox } = this.#dependencies;
    const [reads, capabilities] = await Promise.all([
      toolbox.cachedTools(tenant),
      control.capabilities.current(tenant),
    ]);
    const watched = new Set([
      ...reads.flatMap((read) => scopesOf([read.id], read.invalidationTriggers)),
      ...capabilities.flatMap(({ tools, cache }) =>
        cache ? scopesOf(tools, cache.invalidationTriggers) : [],
      ),
    ]);
    const scopes = scopesHitBy(tool).filter((scope) => watched.has(scope));
    await renewStamps(bus.records, tenant, scopes);
  }

  observe(event: RunEvent, state: RunState): void {
    this.capabilities.observe(event, state);
  }

  forget(tenant: string): void {
    this.#store.forget(tenant);
  }

  statistics(tenant: string): CacheStatistics {
    return this.#store.statistics(tenant);
  }
}
