import type { ProcessPool } from "./process-pool.ts";
import type { SandboxProcess } from "./sandbox-process.ts";

const CHECK_EVERY_MS = 50;
/** How long a turn must go on after it was found to be CPU-bound. */
const LONG_TURN_MS = 100;
/** One long turn takes one core at most. */
const LONG_TURNS_MIN = 2;
/** How long after its last long turn a tenant is still throttled. */
const THROTTLE_MS = 10_000;

/**
 * A turn cannot be interrupted, and the system shares CPU time among threads, not tenants. So the processes in which
 * a tenant's programs burn CPU get the lowest priority. An executor that serves one tenant is left alone.
 */
export class CpuThrottler {
  readonly #pool: ProcessPool;
  /** When each demoted process last had a long turn. */
  readonly #busyAt = new WeakMap<SandboxProcess, number>();
  #timer: NodeJS.Timeout | undefined;

  constructor(pool: ProcessPool) {
    this.#pool = pool;
  }

  /** It stops by itself when there is nothing to watch. */
  watch(): void {
    if (this.#pool.hasSeveralTenants)
      this.#timer ??= setInterval(() => this.#check(), CHECK_EVERY_MS).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #check(): void {
    const now = performance.now();
    const { running, hasSeveralTenants } = this.#pool;
    const longTurnsIn = (process: SandboxProcess): number => process.turnsCpuBoundSince(now - LONG_TURN_MS);
    const burning = running.filter((process) => longTurnsIn(process) > 0);
    const longTurnsOf = (processes: readonly SandboxProcess[]): number =>
      processes.reduce((sum, process) => sum + longTurnsIn(process), 0);
    if (hasSeveralTenants && longTurnsOf(burning) >= LONG_TURNS_MIN) {
      // The others' turns may be long only because of the worst.
      const tenants = [...Map.groupBy(burning, ({ tenant }) => tenant).values()];
      const most = Math.max(...tenants.map(longTurnsOf));
      const worst = tenants.filter((own) => longTurnsOf(own) >= Math.min(most, LONG_TURNS_MIN));
      for (const process of worst.flat()) if (!process.isDemoted) process.demote();
    }
    for (const process of burning) if (process.isDemoted) this.#busyAt.set(process, now);
    // A priority cannot be raised again, so a tenant that has calmed down gets a new process.
    for (const process of running) {
      if (now - (this.#busyAt.get(process) ?? now) > THROTTLE_MS) process.refuseGuests();
    }
    if (!hasSeveralTenants && !running.some(({ isDemoted }) => isDemoted)) this.stop();
  }
}
