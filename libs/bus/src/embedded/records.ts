import { checkName, checkRecord } from "../port/limits.ts";
import type { Records, Versioned } from "../port/port.ts";
import { textOf } from "../port/text.ts";
import type { Store } from "./store.ts";

/** Keys are stored as JSON, which keeps NUL and unpaired surrogates distinct. */
export class EmbeddedRecords implements Records {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async get(tenant: string, key: string): Promise<Versioned | undefined> {
    const row = this.#row(tenant, key);
    return row && { value: textOf(row.value), revision: row.revision };
  }

  async put(tenant: string, key: string, value: string, revision?: number): Promise<number | undefined> {
    checkName("tenant", tenant);
    checkRecord(value);
    return this.#store.write(() => {
      if (revision !== undefined && revision !== (this.#row(tenant, key)?.revision ?? 0)) return undefined;
      const sql = "REPLACE INTO records (tenant, key, value) VALUES (?, ?, CAST(? AS BLOB))";
      return this.#store.run(sql, tenant, JSON.stringify(key), value);
    });
  }

  async delete(tenant: string, key: string): Promise<void> {
    const sql = "DELETE FROM records WHERE tenant = ? AND key = ?";
    await this.#store.write(() => this.#store.run(sql, tenant, JSON.stringify(key)));
  }

  #row(tenant: string, key: string): { value: Uint8Array; revision: number } | undefined {
    const sql = "SELECT value, revision FROM records WHERE tenant = ? AND key = ?";
    return this.#store.get(sql, tenant, JSON.stringify(key));
  }
}
