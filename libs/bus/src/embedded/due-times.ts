import { checkDueRun } from "../port/limits.ts";
import type { DueKey, DueRun, DueTimes } from "../port/port.ts";
import type { Store } from "./store.ts";

export class EmbeddedDueTimes implements DueTimes {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async set(entry: DueRun): Promise<void> {
    checkDueRun(entry);
    const { tenant, run, epoch, dueAt } = entry;
    await this.#store.write(() =>
      this.#store.run("REPLACE INTO due_times VALUES (?, ?, ?, ?)", tenant, run, epoch, dueAt),
    );
  }

  async clear({ tenant, run, epoch }: DueKey, dueAt?: number): Promise<void> {
    const sql =
      "DELETE FROM due_times WHERE tenant = ? AND run = ? AND epoch = ? AND due_at = coalesce(?, due_at)";
    await this.#store.write(() => this.#store.run(sql, tenant, run, epoch, dueAt ?? null));
  }

  async due(now: number, limitPerTenant: number): Promise<DueRun[]> {
    const tenants = "SELECT DISTINCT tenant FROM due_times INDEXED BY due_times_by_time WHERE due_at <= ?";
    const earliest = `SELECT tenant, run, epoch, due_at AS dueAt FROM due_times
      WHERE tenant = ? AND due_at <= ? ORDER BY due_at LIMIT ?`;
    return this.#store
      .all<{ tenant: string }>(tenants, now)
      .flatMap(({ tenant }) => this.#store.all<DueRun>(earliest, tenant, now, limitPerTenant))
      .map((row) => ({ ...row }));
  }
}
