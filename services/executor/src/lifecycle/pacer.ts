import { LRUCache } from "lru-cache";

/** What a tenant may start however busy the executor is, which is also its largest burst. */
const STARTS_A_SECOND = 20;
const LOOK_EVERY_MS = 4;
/** Of the time since the last look. Past it, work has begun to queue in the event loop. */
const BUSY_SHARE = 0.5;
/** How long after its last run a tenant is still expected back. */
const PRESENT_MS = 60_000;
const TENANTS_MAX = 10_000;

interface TokenBucket {
  readonly starts: number;
  readonly at: number;
}

/** Gives the share of time in which the event loop had work, since it was last asked. */
function utilisationGauge(): () => number {
  let last = performance.eventLoopUtilization();
  return () => {
    const earlier = last;
    last = performance.eventLoopUtilization();
    return performance.eventLoopUtilization(last, earlier).utilization;
  };
}

/**
 * Fair turns at the slots are not enough against a flood of quick runs: each step of another tenant's run would wait
 * in the event loop behind theirs. So while an executor has several tenants, what one starts beyond its allowance
 * waits until the loop has time to spare.
 */
export class Pacer {
  readonly #utilisation: () => number;
  readonly #buckets = new LRUCache<string, TokenBucket>({ max: TENANTS_MAX });
  /** In order of turn: whoever is served goes to the back. */
  readonly #waiting = new Map<string, (() => void)[]>();
  #latestTenant: string | undefined;
  #sharedUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(utilisation: () => number = utilisationGauge()) {
    this.#utilisation = utilisation;
  }

  /** Resolves when the tenant may start, or go on with, one more run. */
  async turnOf(tenant: string): Promise<void> {
    if ((this.#latestTenant ?? tenant) !== tenant) this.#sharedUntil = performance.now() + PRESENT_MS;
    this.#latestTenant = tenant;
    if (performance.now() >= this.#sharedUntil) return;
    const queue = this.#waiting.get(tenant) ?? [];
    if (queue.length === 0 && this.#spend(tenant)) return;
    this.#waiting.set(tenant, queue);
    this.#timer ??= setInterval(() => this.#look(), LOOK_EVERY_MS);
    await new Promise<void>((start) => queue.push(start));
  }

  #spend(tenant: string): boolean {
    const now = performance.now();
    const { starts, at } = this.#buckets.get(tenant) ?? { starts: STARTS_A_SECOND, at: now };
    const left = Math.min(STARTS_A_SECOND, starts + ((now - at) * STARTS_A_SECOND) / 1000) - 1;
    if (left >= 0) this.#buckets.set(tenant, { starts: left, at: now });
    return left >= 0;
  }

  #look(): void {
    const tenants = [...this.#waiting.keys()];
    const owed = tenants.filter((tenant) => this.#spend(tenant));
    const hasTimeToSpare = this.#utilisation() < BUSY_SHARE && owed.length === 0;
    for (const tenant of hasTimeToSpare ? tenants.slice(0, 1) : owed) this.#startNext(tenant);
    if (this.#waiting.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #startNext(tenant: string): void {
    const [start, ...rest] = this.#waiting.get(tenant) ?? [];
    this.#waiting.delete(tenant);
    if (rest.length > 0) this.#waiting.set(tenant, rest);
    start?.();
  }
}
