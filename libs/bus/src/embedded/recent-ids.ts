import { DUPLICATE_WINDOW_MS } from "../port/limits.ts";
import type { Store } from "./store.ts";

/** The ids seen within the duplicate window. Use it only inside a write. */
export class RecentIds {
  readonly #store: Store;
  #pruneAt = 0;

  constructor(store: Store) {
    this.#store = store;
  }

  /** `scope` ends with the caller's id; without one, nothing is ever a duplicate. */
  find(tenant: string, scope: readonly (string | undefined)[]): number | undefined {
    if (scope.at(-1) === undefined) return undefined;
    const sql = "SELECT sequence FROM recent_ids WHERE tenant = ? AND id = ? AND expires_at > ?";
    return this.#store.get<{ sequence: number }>(sql, tenant, JSON.stringify(scope), Date.now())?.sequence;
  }

  add(tenant: string, scope: readonly (string | undefined)[], sequence: number): void {
    if (scope.at(-1) === undefined) return;
    const now = Date.now();
    if (now >= this.#pruneAt) {
      this.#store.run("DELETE FROM recent_ids WHERE expires_at <= ?", now);
      this.#pruneAt = now + DUPLICATE_WINDOW_MS;
    }
    const sql = "REPLACE INTO recent_ids VALUES (?, ?, ?, ?)";
    this.#store.run(sql, tenant, JSON.stringify(scope), sequence, now + DUPLICATE_WINDOW_MS);
  }
}
