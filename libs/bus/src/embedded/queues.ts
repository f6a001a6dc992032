import type { Delivery, Queues, Stop } from "../port.ts";
import { checkName, checkPayload, retryDelayMs, Turns } from "../rules.ts";
import type { RecentIds } from "./recent-ids.ts";
import { type Store, textOf } from "./store.ts";

const COUNT_ATTEMPT = "REPLACE INTO attempts SELECT id, ? FROM hand_offs WHERE id = ?";

/** A message without its payload, which stays on disk until it is delivered. */
interface Waiting {
  readonly id: number;
  readonly tenant: string;
  readonly attempts: number;
  readonly isLeftOver?: boolean;
}

interface Consumer {
  readonly concurrency: number;
  readonly handle: (delivery: Delivery) => Promise<void>;
  readonly running: Set<Promise<void>>;
}

/** One topic's messages and the consumers that compete for them. */
class Topic {
  readonly #store: Store;
  readonly #turns = new Turns();
  /** Both in order of turn: whoever is served goes to the back. */
  readonly #backlogs = new Map<string, Waiting[]>();
  readonly #consumers = new Set<Consumer>();

  constructor(store: Store) {
    this.#store = store;
  }

  add(message: Waiting): void {
    const backlog = this.#backlogs.get(message.tenant);
    if (backlog) backlog.push(message);
    else this.#backlogs.set(message.tenant, [message]);
    this.#dispatch();
  }

  join(consumer: Consumer): Stop {
    this.#consumers.add(consumer);
    this.#dispatch();
    return async () => {
      this.#consumers.delete(consumer);
      await Promise.all(consumer.running);
    };
  }

  #dispatch(): void {
    while (this.#store.isOpen) {
      const consumer = this.#consumers
        .values()
        .find(({ running, concurrency }) => running.size < concurrency);
      const message = consumer && this.#take();
      if (!message) return;
      this.#consumers.delete(consumer);
      this.#consumers.add(consumer);
      this.#turns.begin(message.tenant);
      const running = this.#deliver(consumer, message).then(() => {
        consumer.running.delete(running);
        this.#turns.end(message.tenant);
        this.#dispatch();
      });
      consumer.running.add(running);
    }
  }

  #take(): Waiting | undefined {
    const tenant = this.#turns.next(this.#backlogs.keys());
    if (tenant === undefined) return undefined;
    const backlog = this.#backlogs.get(tenant) ?? [];
    this.#backlogs.delete(tenant);
    if (backlog.length > 1) this.#backlogs.set(tenant, backlog);
    return backlog.shift();
  }

  async #deliver({ handle }: Consumer, { id, tenant, attempts, isLeftOver }: Waiting): Promise<void> {
    const store = this.#store;
    const attempt = attempts + 1;
    const count = (): void => void store.run(COUNT_ATTEMPT, attempt, id);
    try {
      // A message left by the last process may be what killed it, so its attempt is counted before it can again.
      await (isLeftOver ? store.write(count) : store.writeLater(count));
      const row = store.get<{ payload: Uint8Array }>("SELECT payload FROM hand_offs WHERE id = ?", id);
      if (row) await handle({ id: String(id), tenant, payload: textOf(row.payload), attempt });
      store.writeLater(() => store.run("DELETE FROM hand_offs WHERE id = ?", id));
    } catch {
      // The handler reports its own failure.
      setTimeout(() => this.add({ id, tenant, attempts: attempt }), retryDelayMs(attempt)).unref();
    }
  }
}

/** One process owns the file, so a lease is only a fact in memory, and a restart ends them all. */
export class EmbeddedQueues implements Queues {
  readonly #store: Store;
  readonly #recentIds: RecentIds;
  readonly #topics = new Map<string, Topic>();

  constructor(store: Store, recentIds: RecentIds) {
    this.#store = store;
    this.#recentIds = recentIds;
    const leftOver = store.all<Waiting & { topic: string }>(`
      SELECT id, topic, tenant, coalesce(count, 0) AS attempts
      FROM hand_offs LEFT JOIN attempts ON hand_off = id ORDER BY id`);
    for (const { topic, ...message } of leftOver) this.#topic(topic).add({ ...message, isLeftOver: true });
  }

  async publish(
    topic: string,
    tenant: string,
    payload: string,
    { dedupeId }: { dedupeId?: string } = {},
  ): Promise<{ duplicate: boolean }> {
    checkName("tenant", tenant);
    checkPayload(payload);
    const insert = (): number | undefined => {
      if (this.#recentIds.find(tenant, [topic, dedupeId]) !== undefined) return undefined;
      const sql = "INSERT INTO hand_offs (topic, tenant, payload) VALUES (?, ?, CAST(? AS BLOB))";
      const id = this.#store.run(sql, topic, tenant, payload);
      this.#recentIds.add(tenant, [topic, dedupeId], id);
      return id;
    };
    const id = await this.#store.write(insert);
    if (id !== undefined) this.#topic(topic).add({ id, tenant, attempts: 0 });
    return { duplicate: id === undefined };
  }

  async consume(
    topic: string,
    { concurrency }: { concurrency: number },
    handle: (delivery: Delivery) => Promise<void>,
  ): Promise<Stop> {
    return this.#topic(topic).join({ concurrency, handle, running: new Set() });
  }

  #topic(name: string): Topic {
    const topic = this.#topics.get(name) ?? new Topic(this.#store);
    this.#topics.set(name, topic);
    return topic;
  }
}
