import type { ConsumeOptions } from "./port.ts";

/** Counts each tenant's running handlers, and says whose turn it is. */
export class FairShare {
  readonly #running = new Map<string, number>();

  begin(tenant: string): void {
    this.#running.set(tenant, this.running(tenant) + 1);
  }

  end(tenant: string): void {
    const left = this.running(tenant) - 1;
    if (left === 0) this.#running.delete(tenant);
    else this.#running.set(tenant, left);
  }

  running(tenant: string): number {
    return this.#running.get(tenant) ?? 0;
  }

  /**
   * Running handlers are never interrupted, so a tenant that finds every slot taken borrows from the reserve. It
   * borrows no more than an equal share of the slots, nor more than it leaves for the next tenant to come.
   */
  admits(tenant: string, busy: number, { concurrency, reserve = 0 }: ConsumeOptions): boolean {
    if (busy < concurrency) return true;
    const own = this.running(tenant);
    const share = own === 0 ? 1 : Math.floor(concurrency / this.#running.size);
    return own < Math.min(share, concurrency + reserve - busy);
  }

  /** The tenant with the fewest running, and among equals the first. So slow handlers win no extra share. */
  next(waiting: Iterable<string>): string | undefined {
    let best: string | undefined;
    for (const tenant of waiting) {
      if (this.running(tenant) === 0) return tenant;
      if (best === undefined || this.running(tenant) < this.running(best)) best = tenant;
    }
    return best;
  }
}
