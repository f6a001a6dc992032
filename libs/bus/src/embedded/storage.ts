import { setTimeout as sleep } from "node:timers/promises";
import type { Storage, StoredBytes } from "../port/port.ts";
import { LogFullError } from "../port/space.ts";
import type { LargePayloads } from "./large-payloads.ts";
import { isOutOfRoom, type Store } from "./store.ts";
import { diskRoom } from "./volume.ts";

const TENANT_TABLES = ["hand_offs", "due_times", "records", "recent_ids", "messages"] as const;
/** A commit blocks the process, so a large tenant is removed in many. */
const MESSAGES_A_COMMIT = 500;
/** Zeroing rows takes as much room in the write-ahead file, which would fill a disk and leave none to empty it into. */
const BYTES_A_COMMIT = 1024 * 1024;

/** Rewriting the file blocks the process, so a larger one keeps its fragments. */
const REWRITTEN_BYTES_MAX = 128 * 1024 * 1024;
/** So however many runs one tenant erases, scrubbing takes a fifth of the time at most. */
const REST_MS_PER_MS_SCRUBBED = 4;

const JOURNALS = "topic = 'run.journal'";
/** All that begin with `history.`, as a range that the index can serve. */
const HISTORY = "topic > 'history.' AND topic < 'history/'";

export class EmbeddedStorage implements Storage {
  readonly #store: Store;
  readonly #large: LargePayloads;
  #scrubbing: Promise<void> | undefined;
  #restedAt = 0;

  constructor(store: Store, large: LargePayloads) {
    this.#store = store;
    this.#large = large;
  }

  async bytes(tenant: string): Promise<StoredBytes> {
    const sum = (topics: string): number => {
      const sql = `SELECT sum(coalesce(text_bytes, length(payload))) AS bytes FROM messages WHERE ${topics} AND tenant = ?`;
      return this.#store.get<{ bytes: number | null }>(sql, tenant)?.bytes ?? 0;
    };
    return { journals: sum(JOURNALS), history: sum(HISTORY) };
  }

  async removeTenant(tenant: string): Promise<void> {
    const store = this.#store;
    for (let bytesMax = BYTES_A_COMMIT; ;) {
      const some = this.#someMessagesOf(tenant, bytesMax);
      if (some.length === 0) break;
      try {
        await store.write(() => {
          for (const sequence of some) store.run("DELETE FROM messages WHERE sequence = ?", sequence);
        });
      } catch (error) {
        if (!(error instanceof LogFullError) || some.length === 1) throw error;
        bytesMax /= 4;
      }
    }
    await store.write(() => {
      for (const table of TENANT_TABLES) store.run(`DELETE FROM ${table} WHERE tenant = ?`, tenant);
    });
    await this.removeOrphans();
  }

  /** All who ask before it begins share one. */
  scrub(): Promise<void> {
    this.#scrubbing ??= this.#scrubOnceRested();
    return this.#scrubbing;
  }

  removeOrphans(): Promise<void> {
    return this.#large.removeOrphans();
  }

  /** At least one, while it has any. */
  #someMessagesOf(tenant: string, bytesMax: number): number[] {
    const sql = "SELECT sequence, length(payload) AS bytes FROM messages WHERE tenant = ? LIMIT ?";
    const chosen: number[] = [];
    let total = 0;
    for (const row of this.#store.all<{ sequence: number; bytes: number }>(sql, tenant, MESSAGES_A_COMMIT)) {
      total += row.bytes;
      if (total > bytesMax && chosen.length > 0) break;
      chosen.push(row.sequence);
    }
    return chosen;
  }

  /**
   * SQLite has zeroed what was deleted. But a row that it once moved can have left a fragment in its old page, and
   * the write-ahead file still holds pages as they were.
   */
  async #scrubOnceRested(): Promise<void> {
    await sleep(Math.max(this.#restedAt - performance.now(), 0));
    const startedAt = performance.now();
    try {
      await this.#store.write(() => {});
      await this.removeOrphans();
      // This one waits for no reader. Under one, such as a backup, each rewrite would only lengthen the write-ahead file.
      this.#checkpoint("PASSIVE");
      const size = "SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size";
      const { bytes = Infinity } = this.#store.get<{ bytes: number }>(size) ?? {};
      // A rewrite makes two copies, and on a full disk removal must go on without one.
      const hasRoom = diskRoom(this.#store.file).freeBytes > 2 * bytes;
      if (bytes <= REWRITTEN_BYTES_MAX && hasRoom) this.#store.get("VACUUM");
      this.#checkpoint("TRUNCATE");
    } catch (error) {
      throw isOutOfRoom(error) ? new LogFullError() : error;
    } finally {
      const now = performance.now();
      this.#restedAt = now + (now - startedAt) * REST_MS_PER_MS_SCRUBBED;
      this.#scrubbing = undefined;
    }
  }

  #checkpoint(mode: "PASSIVE" | "TRUNCATE"): void {
    const { busy, log, checkpointed } =
      this.#store.get<Record<"busy" | "log" | "checkpointed", number>>(`PRAGMA wal_checkpoint(${mode})`) ??
      {};
    if (busy || checkpointed !== log)
      throw new Error("Another process is reading the event log, so its old pages cannot be dropped yet.");
  }
}
