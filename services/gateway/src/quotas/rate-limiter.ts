import type { Records } from "@reprise/bus";
import { QuotaError } from "@reprise/contracts";
import { TenantBatcher } from "./tenant-batcher.ts";
import { bucket, msUntilNext, refilled, takeTokens, type TokenBucket } from "./token-bucket.ts";

const KEY = "quota.requests";

/** Each tenant's bucket is one record, which every replica draws from. */
export class RateLimiter {
  readonly #batches = new TenantBatcher((tenant, limits: number[]) => this.#draw(tenant, limits));

  constructor(private readonly records: Records) {}

  async admit(tenant: string, perMinute: number): Promise<void> {
    const waitMs = await this.#batches.add(tenant, perMinute);
    if (waitMs === undefined) return;
    throw new QuotaError(`The tenant has used its quota of requests, ${perMinute} a minute.`, waitMs);
  }

  async left(tenant: string, perMinute: number): Promise<number> {
    return Math.floor((await this.#read(tenant, perMinute)).filled.requests);
  }

  /** Gives how long each must wait, or nothing for one that may go ahead. */
  async #draw(tenant: string, limits: readonly number[]): Promise<(number | undefined)[]> {
    const perMinute = limits.at(-1) ?? 1;
    for (;;) {
      const { filled, revision } = await this.#read(tenant, perMinute);
      const { after, granted } = takeTokens(filled, limits.length);
      if (granted === 0 || (await this.records.put(tenant, KEY, JSON.stringify(after), revision))) {
        return limits.map((_, index) => (index < granted ? undefined : msUntilNext(after, perMinute)));
      }
    }
  }

  async #read(tenant: string, perMinute: number): Promise<{ filled: TokenBucket; revision: number }> {
    const stored = await this.records.get(tenant, KEY);
    const filled = refilled(stored && bucket.parse(JSON.parse(stored.value)), perMinute, Date.now());
    return { filled, revision: stored?.revision ?? 0 };
  }
}
