import { LRUCache } from "lru-cache";
import type { SandboxProcess } from "./sandbox-process.ts";

const LOOK_EVERY_MS = 50;
/** How long a turn must go on after it was found to burn CPU. */
const LONG_TURN_MS = 100;
/** One long turn takes one core at most. */
const LONG_TURNS_MIN = 2;
/** How long after its last long turn a tenant is still taken for a hog. */
const HOG_MS = 10_000;
/** How long after its last run a tenant is still expected back. */
const PRESENT_MS = 600_000;

export interface Premises {
  shared(): SandboxProcess;
  /** Starts another shared process, and leaves the present one as it is. */
  moveOut(): void;
}

/**
 * A turn cannot be interrupted, and the system shares CPU time among threads, not tenants. So when one tenant's
 * programs burn CPU in the shared process, that process gets the lowest priority, and the other tenants a new one.
 * An executor that serves one tenant is left alone.
 */
export class HogWatch {
  readonly #premises: Premises;
  /** Two are enough to know that there is more than one. */
  readonly #present = new LRUCache<string, true>({ max: 2, ttl: PRESENT_MS });
  readonly #hogs = new Map<string, { readonly process: SandboxProcess; burnedAt: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(premises: Premises) {
    this.#premises = premises;
  }

  /** Where the tenant's next guest must go, if not to the shared process. */
  placeOf(tenant: string): SandboxProcess | undefined {
    this.#present.set(tenant, true);
    if (this.#present.size > 1) this.#timer ??= setInterval(() => this.#look(), LOOK_EVERY_MS).unref();
    const process = this.#hogs.get(tenant)?.process;
    return process?.takesGuests ? process : undefined;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #look(): void {
    const now = performance.now();
    for (const [tenant, hog] of this.#hogs) {
      if (hog.process.burningSince(now - LONG_TURN_MS).includes(tenant)) hog.burnedAt = now;
      if (now - hog.burnedAt > HOG_MS) this.#hogs.delete(tenant);
    }
    this.#present.purgeStale();
    if (this.#present.size > 1) this.#demoteWorst(now);
    else if (this.#hogs.size === 0) this.stop();
  }

  #demoteWorst(now: number): void {
    const process = this.#premises.shared();
    const burning = process.burningSince(now - LONG_TURN_MS);
    if (burning.length < LONG_TURNS_MIN) return;
    // The others' turns may be long only because of it.
    const [worst = ""] =
      [...Map.groupBy(burning, (tenant) => tenant).values()].sort((a, b) => b.length - a.length)[0] ?? [];
    this.#hogs.set(worst, { process, burnedAt: now });
    process.demote(worst);
    this.#premises.moveOut();
  }
}
