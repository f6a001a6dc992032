import { LRUCache } from "lru-cache";
import type { SandboxProcess } from "./sandbox-process.ts";

const CHECK_EVERY_MS = 50;
/** How long a turn must go on after it was found to be CPU-bound. */
const LONG_TURN_MS = 100;
/** One long turn takes one core at most. */
const LONG_TURNS_MIN = 2;
/** How long after its last long turn a tenant is still throttled. */
const THROTTLE_MS = 10_000;
/** How long after its last run a tenant is still expected back. */
const ACTIVE_MS = 600_000;

interface SharedProcesses {
  /** One for each time zone in use. */
  shared(): readonly SandboxProcess[];
  /** Gives this one's place to another shared process, and leaves it as it is. */
  replace(process: SandboxProcess): void;
}

const busyTenantsIn = (process: SandboxProcess, now: number): string[] =>
  process.cpuBoundSince(now - LONG_TURN_MS);

/**
 * A turn cannot be interrupted, and the system shares CPU time among threads, not tenants. So when one tenant's
 * programs burn CPU in the shared process, that process gets the lowest priority, and the other tenants a new one.
 * An executor that serves one tenant is left alone.
 */
export class CpuThrottler {
  readonly #processes: SharedProcesses;
  /** Two are enough to know that there is more than one. */
  readonly #activeTenants = new LRUCache<string, true>({ max: 2, ttl: ACTIVE_MS });
  readonly #throttled = new Map<string, { readonly processes: readonly SandboxProcess[]; busyAt: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(processes: SharedProcesses) {
    this.#processes = processes;
  }

  /** Where the tenant's next guest must go, if not to the shared process. */
  processFor(tenant: string, timeZone: string): SandboxProcess | undefined {
    this.#activeTenants.set(tenant, true);
    if (this.#activeTenants.size > 1)
      this.#timer ??= setInterval(() => this.#check(), CHECK_EVERY_MS).unref();
    return this.#throttled.get(tenant)?.processes.find((one) => one.takesGuests && one.timeZone === timeZone);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #check(): void {
    const now = performance.now();
    for (const [tenant, throttled] of this.#throttled) {
      if (throttled.processes.some((process) => busyTenantsIn(process, now).includes(tenant)))
        throttled.busyAt = now;
      if (now - throttled.busyAt > THROTTLE_MS) this.#throttled.delete(tenant);
    }
    this.#activeTenants.purgeStale();
    if (this.#activeTenants.size > 1) this.#demoteWorst(now);
    else if (this.#throttled.size === 0) this.stop();
  }

  #demoteWorst(now: number): void {
    const shared = this.#processes.shared();
    const busy = shared.flatMap((process) => busyTenantsIn(process, now));
    if (busy.length < LONG_TURNS_MIN) return;
    // The others' turns may be long only because of it.
    const [worst = ""] =
      [...Map.groupBy(busy, (tenant) => tenant).values()].sort((a, b) => b.length - a.length)[0] ?? [];
    const processes = shared.filter((process) => busyTenantsIn(process, now).includes(worst));
    const earlier = this.#throttled.get(worst)?.processes.filter(({ takesGuests }) => takesGuests) ?? [];
    this.#throttled.set(worst, { processes: [...earlier, ...processes], busyAt: now });
    for (const process of processes) {
      process.demote(worst);
      this.#processes.replace(process);
    }
  }
}
