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
  /** One for each time zone in use. */
  shared(): readonly SandboxProcess[];
  /** Gives this one's place to another shared process, and leaves it as it is. */
  moveOut(process: SandboxProcess): void;
}

const burningIn = (process: SandboxProcess, now: number): string[] =>
  process.burningSince(now - LONG_TURN_MS);

/**
 * A turn cannot be interrupted, and the system shares CPU time among threads, not tenants. So when one tenant's
 * programs burn CPU in the shared process, that process gets the lowest priority, and the other tenants a new one.
 * An executor that serves one tenant is left alone.
 */
export class HogWatch {
  readonly #premises: Premises;
  /** Two are enough to know that there is more than one. */
  readonly #present = new LRUCache<string, true>({ max: 2, ttl: PRESENT_MS });
  readonly #hogs = new Map<string, { readonly processes: readonly SandboxProcess[]; burnedAt: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(premises: Premises) {
    this.#premises = premises;
  }

  /** Where the tenant's next guest must go, if not to the shared process. */
  placeOf(tenant: string, timeZone: string): SandboxProcess | undefined {
    this.#present.set(tenant, true);
    if (this.#present.size > 1) this.#timer ??= setInterval(() => this.#look(), LOOK_EVERY_MS).unref();
    return this.#hogs.get(tenant)?.processes.find((one) => one.takesGuests && one.timeZone === timeZone);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #look(): void {
    const now = performance.now();
    for (const [tenant, hog] of this.#hogs) {
      if (hog.processes.some((process) => burningIn(process, now).includes(tenant))) hog.burnedAt = now;
      if (now - hog.burnedAt > HOG_MS) this.#hogs.delete(tenant);
    }
    this.#present.purgeStale();
    if (this.#present.size > 1) this.#demoteWorst(now);
    else if (this.#hogs.size === 0) this.stop();
  }

  #demoteWorst(now: number): void {
    const shared = this.#premises.shared();
    const burning = shared.flatMap((process) => burningIn(process, now));
    if (burning.length < LONG_TURNS_MIN) return;
    // The others' turns may be long only because of it.
    const [worst = ""] =
      [...Map.groupBy(burning, (tenant) => tenant).values()].sort((a, b) => b.length - a.length)[0] ?? [];
    const processes = shared.filter((process) => burningIn(process, now).includes(worst));
    const earlier = this.#hogs.get(worst)?.processes.filter(({ takesGuests }) => takesGuests) ?? [];
    this.#hogs.set(worst, { processes: [...earlier, ...processes], burnedAt: now });
    for (const process of processes) {
      process.demote(worst);
      this.#premises.moveOut(process);
    }
  }
}
