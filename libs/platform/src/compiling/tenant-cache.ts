import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";

interface CacheBounds {
  readonly tenants: number;
  /** For each tenant, measured as JSON text. */
  readonly charsPerTenant: number;
}

const DEFAULT_BOUNDS: CacheBounds = { tenants: 32, charsPerTenant: 4 * 1024 * 1024 };

/** Recent results, in a cache for each tenant, so that none can read or evict another's entries. */
export class TenantCache<Value extends object> {
  readonly #tenants: LRUCache<string, LRUCache<string, Value>>;
  readonly #charsPerTenant: number;

  constructor({ tenants, charsPerTenant }: CacheBounds = DEFAULT_BOUNDS) {
    this.#tenants = new LRUCache({ max: tenants });
    this.#charsPerTenant = charsPerTenant;
  }

  /** `key` is JSON data that holds all that the value depends on. */
  get(tenant: string, key: unknown): Value | undefined {
    return this.#tenants.get(tenant)?.get(digestOf(key));
  }

  set(tenant: string, key: unknown, value: Value): void {
    const entries =
      this.#tenants.get(tenant) ?? new LRUCache<string, Value>({ maxSize: this.#charsPerTenant });
    entries.set(digestOf(key), value, { size: JSON.stringify(value).length });
    this.#tenants.set(tenant, entries);
  }

  forget(tenant: string): void {
    this.#tenants.delete(tenant);
  }
}

function digestOf(key: unknown): string {
  return hash("sha256", JSON.stringify(key), "base64");
}
