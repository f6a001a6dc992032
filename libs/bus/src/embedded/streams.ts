import { isLarge, Slicer } from "@reprise/util/slicing";
import { LRUCache } from "lru-cache";
import { type FaultLog, notify } from "../port/faults.ts";
import { checkPayload, checkSubject } from "../port/limits.ts";
import type { Appended, AppendOptions, Selection, Stop, Stored, Streams, Subject } from "../port/port.ts";
import { compress, type PayloadColumns, payloadOf } from "./compression.ts";
import { type Attach, type LargePayloads, readAtOnce } from "./large-payloads.ts";
import type { RecentIds } from "./recent-ids.ts";
import type { Store } from "./store.ts";

const OF_SUBJECT = "FROM messages WHERE topic = ? AND tenant = ? AND key = ?";
const ROW = "sequence, payload, text_bytes";
const NO_LIMIT = -1;
const EXAMINED_AT_ONCE = 64;
const TENANTS_KEPT_MAX = 1000;
/** A query, with what its caller then does, takes about as long as reading this much. */
const QUERY_CHARS = 2000;

type Columns = [topic: string, tenant: string, key: string];
type NewPayload = PayloadColumns | { readonly payload: string; readonly text_bytes: number | null };
type Row = PayloadColumns & { readonly sequence: number };
type Follower = (message: Stored) => void;

function columnsOf(subject: Subject): Columns {
  checkSubject(subject);
  return [subject.topic, subject.tenant, subject.key ?? ""];
}

/** A large payload's row is empty, but for its size. */
const isApart = (row: Row): boolean => row.payload.length === 0 && row.text_bytes !== null;

export class EmbeddedStreams implements Streams {
  readonly #store: Store;
  readonly #recentIds: RecentIds;
  readonly #large: LargePayloads;
  readonly #log: FaultLog;
  readonly #followers = new Map<string, Set<Follower>>();
  readonly #slicers = new LRUCache<string, Slicer>({ max: TENANTS_KEPT_MAX, memoMethod: () => new Slicer() });

  constructor(store: Store, recentIds: RecentIds, large: LargePayloads, log: FaultLog) {
    this.#large = large;
    this.#store = store;
    this.#recentIds = recentIds;
    this.#log = log;
  }

  async append(subject: Subject, payload: string, options: AppendOptions = {}): Promise<Appended> {
    const columns = columnsOf(subject);
    checkPayload(payload);
    const insert = (stored: NewPayload, attach?: Attach): Promise<Appended> =>
      this.#store.write(() => this.#insert(columns, stored, options, attach), {
        mayDelayCommit: options.mayDelayCommit,
        onCommit: (result) => {
          if (result.kind !== "appended") return;
          const followers = this.#followers.get(JSON.stringify(columns)) ?? [];
          for (const follower of followers) follower({ sequence: result.sequence, payload });
        },
      });
    return isLarge(payload)
      ? this.#large.write(payload, (attach, bytes) => insert({ payload: "", text_bytes: bytes }, attach))
      : insert(compress(subject.topic, payload) ?? { payload, text_bytes: null });
  }

  async read(subject: Subject, range: { after?: number; limit?: number } = {}): Promise<Stored[]> {
    return this.#selectInTurn(subject, "> ? ORDER BY sequence", range.after ?? 0, range.limit);
  }

  async readBackwards(subject: Subject, range: { before?: number; limit: number }): Promise<Stored[]> {
    const before = range.before ?? Number.MAX_SAFE_INTEGER;
    return this.#selectInTurn(subject, "< ? ORDER BY sequence DESC", before, range.limit);
  }

  async last(subject: Subject): Promise<Stored | undefined> {
    return (await this.readBackwards(subject, { limit: 1 }))[0];
  }

  follow(subject: Subject, after: number, onMessage: (message: Stored) => void): Stop {
    const name = JSON.stringify(columnsOf(subject));
    let seen = after;
    let isStopped = false;
    const follower: Follower = (message) => {
      if (isStopped || message.sequence <= seen) return;
      seen = message.sequence;
      notify(this.#log, () => onMessage(message));
    };
    // Deferred, so that the caller has its `Stop` before the first message.
    queueMicrotask(() => {
      if (isStopped || !this.#store.isOpen) return;
      this.#followers.set(name, (this.#followers.get(name) ?? new Set()).add(follower));
      notify(this.#log, () => {
        for (const row of this.#select(subject, "> ? ORDER BY sequence", after)) {
          const { sequence } = row;
          follower({
            sequence,
            payload: isApart(row) ? readAtOnce(this.#store, "message", sequence) : payloadOf(row),
          });
        }
      });
    });
    return async () => {
      isStopped = true;
      const followers = this.#followers.get(name);
      followers?.delete(follower);
      if (followers?.size === 0) this.#followers.delete(name);
    };
  }

  async tenants(topic: Subject["topic"]): Promise<string[]> {
    const sql = "SELECT DISTINCT tenant FROM messages WHERE topic = ? ORDER BY tenant";
    return this.#store.all<{ tenant: string }>(sql, topic).map((row) => row.tenant);
  }

  async purge(subject: Subject): Promise<void> {
    const columns = columnsOf(subject);
    await this.#store.write(() => this.#store.run(`DELETE ${OF_SUBJECT}`, ...columns));
    await this.#large.removeOrphans();
  }

  async remove(subject: Subject, { after = 0, before = Infinity, where }: Selection): Promise<void> {
    const store = this.#store;
    const sql = `SELECT sequence ${OF_SUBJECT} AND sequence > ? AND sequence < ? ORDER BY sequence`;
    const found = store.all<{ sequence: number }>(sql, ...columnsOf(subject), after, before);
    const isChosen = async (sequence: number): Promise<boolean> => {
      if (!where) return true;
      const row = store.get<Row>(`SELECT ${ROW} FROM messages WHERE sequence = ?`, sequence);
      const payload = row && (await this.#payloadOf(row));
      return payload !== undefined && where(payload);
    };
    // A little at a time, since reading and writing block the process.
    while (found.length > 0) {
      const chosen: number[] = [];
      for (const { sequence } of found.splice(0, EXAMINED_AT_ONCE)) {
        if (await isChosen(sequence)) chosen.push(sequence);
      }
      await store.write(() => {
        for (const sequence of chosen) store.run("DELETE FROM messages WHERE sequence = ?", sequence);
      });
    }
    await this.#large.removeOrphans();
  }

  #insert(
    columns: Columns,
    stored: NewPayload,
    { after, dedupeId }: AppendOptions,
    attach?: Attach,
  ): Appended {
    const [topic, tenant, key] = columns;
    const original = this.#recentIds.find(tenant, [topic, key, dedupeId]);
    if (original !== undefined) return { kind: "duplicate", sequence: original };
    if (after !== undefined && after !== this.#latest(columns)) return { kind: "conflict" };
    const sql =
      "INSERT INTO messages (topic, tenant, key, payload, text_bytes) VALUES (?, ?, ?, CAST(? AS BLOB), ?)";
    const sequence = this.#store.run(sql, ...columns, stored.payload, stored.text_bytes);
    attach?.("message", sequence);
    this.#recentIds.add(tenant, [topic, key, dedupeId], sequence);
    return { kind: "appended", sequence };
  }

  #latest(columns: Columns): number {
    const sql = `SELECT sequence ${OF_SUBJECT} ORDER BY sequence DESC LIMIT 1`;
    return this.#store.get<{ sequence: number }>(sql, ...columns)?.sequence ?? 0;
  }

  /** Reading never waits for the disk, so a tenant's many reads would otherwise all run in one turn of the loop. */
  async #selectInTurn(subject: Subject, direction: string, from: number, limit?: number): Promise<Stored[]> {
    const slicer = this.#slicers.memo(subject.tenant);
    while (slicer.pause) await slicer.pause;
    const found: Stored[] = [];
    let chars = QUERY_CHARS;
    for (const row of this.#select(subject, direction, from, limit)) {
      const payload = isApart(row) ? await this.#payloadOf(row) : payloadOf(row);
      // It was removed meanwhile, and others may have gone with it.
      if (payload === undefined) return this.#selectInTurn(subject, direction, from, limit);
      found.push({ sequence: row.sequence, payload });
      chars += payload.length;
    }
    await slicer.spend(chars);
    return found;
  }

  #select(subject: Subject, direction: string, from: number, limit = NO_LIMIT): Row[] {
    const sql = `SELECT ${ROW} ${OF_SUBJECT} AND sequence ${direction} LIMIT ?`;
    return this.#store.all<Row>(sql, ...columnsOf(subject), from, limit);
  }

  async #payloadOf(row: Row): Promise<string | undefined> {
    return isApart(row) ? this.#large.read("message", row.sequence) : payloadOf(row);
  }
}
