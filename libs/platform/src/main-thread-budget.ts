import { DEFAULT_TENANT } from "@reprise/contracts";
import { threadCpuMs } from "@reprise/util/cpu-time";
import { LRUCache } from "lru-cache";

const TENANTS_MAX = 1000;
/** Work shorter than this holds nobody up for long, and is free. */
const FREE_MS = 50;
const DEBT_MS_MAX = 900;
/** The share of the main thread that one tenant's slow work may have in the long run. */
const REPAID_PER_MS = 0.02;

/** How much each tenant's slow programs or schemas have lately blocked the main thread, which all tenants share. */
export class MainThreadBudget {
  readonly #debts = new LRUCache<string, { readonly ms: number; readonly at: number }>({ max: TENANTS_MAX });

  readonly #freeMs: number;

  constructor(freeMs: number = FREE_MS) {
    this.#freeMs = freeMs;
  }

  /** The operator's own tenant has no limit: on a laptop it is the only one, so there is nobody to protect. */
  isExhausted(tenant: string, now: number): boolean {
    return tenant !== DEFAULT_TENANT && this.#owed(tenant, now) > DEBT_MS_MAX;
  }

  charge(tenant: string, cpuMs: number, now: number): void {
    if (cpuMs > this.#freeMs) this.#debts.set(tenant, { ms: this.#owed(tenant, now) + cpuMs, at: now });
  }

  /** Does synchronous work at the tenant's expense. */
  spend<Result>(tenant: string, work: () => Result): Result {
    const before = threadCpuMs();
    try {
      return work();
    } finally {
      this.charge(tenant, threadCpuMs() - before, performance.now());
    }
  }

  #owed(tenant: string, now: number): number {
    const { ms = 0, at = now } = this.#debts.get(tenant) ?? {};
    return Math.max(ms - (now - at) * REPAID_PER_MS, 0);
  }
}
