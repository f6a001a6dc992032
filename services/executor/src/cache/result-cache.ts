import type { CacheStatistics, RunEvent } from "@reprise/contracts";
import type { ServiceContext } from "@reprise/platform/context";
import type { RunState } from "@reprise/run";
import type { Sandbox } from "@reprise/sandbox";
import { canonicalJson, type Json, sameJson } from "@reprise/util/json";
import type { RunCall, Shortcut } from "../calls/shortcut.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { CacheStore, type Slot } from "./cache-store.ts";
import { CapabilityResults } from "./capability-results.ts";
import { memoising } from "./pure-programs.ts";
import { readStamps, renewStamps, scopesHitBy, scopesOf, type Stamped } from "./stamps.ts";

interface CachedRead {
  readonly value: Json;
  readonly stamps: Stamped;
}

/** Keeps reads and capabilities' results where that is configured, and the results of provably pure programs. */
export class ResultCache implements Shortcut {
  readonly name = "cache";
  readonly capabilities: CapabilityResults;
  readonly #context: ServiceContext;
  readonly #toolbox: Toolbox;
  readonly #store: CacheStore;

  constructor(context: ServiceContext, toolbox: Toolbox) {
    this.#context = context;
    this.#toolbox = toolbox;
    this.#store = new CacheStore(context.config.cache);
    this.capabilities = new CapabilityResults(this.#store, context.bus.records, toolbox);
  }

  around(sandbox: Sandbox): Pick<Sandbox, "open"> {
    return memoising(this.#store, sandbox);
  }

  async lookUp({ state, tool, args }: RunCall): ReturnType<Shortcut["lookUp"]> {
    const { cacheTtlMs } = tool;
    if (cacheTtlMs === undefined || tool.stateful) return {};
    const { tenant } = state.submission;
    const slot: Slot = {
      tenant,
      level: "reads",
      key: [tool.id, tool.digest, tool.source, canonicalJson(args), state.runtime],
    };
    const stamps = await readStamps(
      this.#context.bus.records,
      tenant,
      scopesOf([tool.id], tool.invalidationTriggers),
    );
    const cached = await this.#store.get<CachedRead>(slot, (entry) => sameJson(entry.stamps, stamps));
    return cached ?? { keep: (value) => this.#store.set(slot, { value, stamps }, cacheTtlMs) };
  }

  /** A write that nothing cached depends on costs no trip to the log. */
  async invalidate(tenant: string, tool: string): Promise<void> {
    const { bus, control } = this.#context;
    const [reads, capabilities] = await Promise.all([
      this.#toolbox.cachedTools(tenant),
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
