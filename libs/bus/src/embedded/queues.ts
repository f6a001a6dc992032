import { isLarge } from "@reprise/util/slicing";
import { FairShare } from "../port/fair-share.ts";
import { checkName, checkPayload, retryDelayMs } from "../port/limits.ts";
import type { ConsumeOptions, Delivery, PublishOptions, Queues, Stop } from "../port/port.ts";
import { textOf } from "../port/text.ts";
import type { Attach, LargePayloads } from "./large-payloads.ts";
import type { RecentIds } from "./recent-ids.ts";
import type { Store } from "./store.ts";

const COUNT_ATTEMPT = "REPLACE INTO attempts SELECT id, ? FROM hand_offs WHERE id = ?";
const DELETE = "DELETE FROM hand_offs WHERE id = ?";
const INSERT = "INSERT INTO hand_offs (id, topic, tenant, payload) VALUES (?, ?, ?, CAST(? AS BLOB))";
/** A larger relay is stored first like any message, so that it never waits in memory. */
const RELAY_CHARS_MAX = 64 * 1024;

interface Waiting {
  readonly id: number;
  readonly tenant: string;
  attempts: number;
  isLeftOver?: boolean;
  /** Only of a relay, until it is stored. Other payloads stay on disk until they are delivered. */
  payload?: string | undefined;
  isHandled?: boolean;
}

interface Consumer extends ConsumeOptions {
  readonly handle: (delivery: Delivery) => Promise<void>;
  readonly running: Set<Promise<void>>;
}

/** One topic's messages and the consumers that compete for them. */
class Topic {
  readonly #store: Store;
  readonly #large: LargePayloads;
  readonly #fairShare = new FairShare();
  /** Both in order of turn: whoever is served goes to the back. */
  readonly #backlogs = new Map<string, Waiting[]>();
  readonly #consumers = new Set<Consumer>();

  constructor(store: Store, large: LargePayloads) {
    this.#store = store;
    this.#large = large;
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

  handleHere(delivery: Delivery): Promise<void> | undefined {
    const consumer = this.#store.isOpen && this.#backlogs.size === 0 ? this.#freeConsumer() : undefined;
    return consumer && this.#inSlot(consumer, delivery.tenant, () => consumer.handle(delivery));
  }

  #dispatch(): void {
    while (this.#store.isOpen) {
      const tenant = this.#fairShare.next(this.#backlogs.keys());
      if (tenant === undefined) return;
      const consumer = this.#consumerFor(tenant);
      const message = consumer && this.#take(tenant);
      if (!message) return;
      this.#consumers.delete(consumer);
      this.#consumers.add(consumer);
      void this.#inSlot(consumer, tenant, () => this.#deliver(consumer, message));
    }
  }

  #inSlot(consumer: Consumer, tenant: string, work: () => Promise<void>): Promise<void> {
    this.#fairShare.begin(tenant);
    const free = (): void => {
      consumer.running.delete(running);
      this.#fairShare.end(tenant);
      this.#dispatch();
    };
    const done = work();
    const running = done.then(free, free);
    consumer.running.add(running);
    return done;
  }

  #freeConsumer(): Consumer | undefined {
    return this.#consumers.values().find(({ running, concurrency }) => running.size < concurrency);
  }

  #consumerFor(tenant: string): Consumer | undefined {
    return (
      this.#freeConsumer() ??
      this.#consumers
        .values()
        .find((consumer) => this.#fairShare.admits(tenant, consumer.running.size, consumer))
    );
  }

  #take(tenant: string): Waiting | undefined {
    const backlog = this.#backlogs.get(tenant) ?? [];
    this.#backlogs.delete(tenant);
    if (backlog.length > 1) this.#backlogs.set(tenant, backlog);
    return backlog.shift();
  }

  async #deliver({ handle }: Consumer, message: Waiting): Promise<void> {
    const store = this.#store;
    const { id, tenant } = message;
    const attempt = ++message.attempts;
    const count = (): void => {
      if (!message.isHandled) store.run(COUNT_ATTEMPT, attempt, id);
    };
    try {
      // A message left by the last process may be what killed it, so its attempt is counted before it can again.
      await (message.isLeftOver ? store.write(count) : store.writeLater(count));
      const inRow = message.payload ?? this.#storedPayload(id);
      const isApart = inRow === "" && this.#large.has("hand_off", id);
      const payload = isApart ? await this.#large.read("hand_off", id) : inRow;
      if (payload !== undefined) await handle({ id: String(id), tenant, payload, attempt });
      message.isHandled = true;
      const release = isApart ? () => void this.#large.tryRemoveOrphans() : undefined;
      if (message.payload === undefined) store.writeLater(() => store.run(DELETE, id), release);
    } catch {
      // The handler reports its own failure.
      message.isLeftOver = false;
      setTimeout(() => this.add(message), retryDelayMs(attempt)).unref();
    }
  }

  #storedPayload(id: number): string | undefined {
    const row = this.#store.get<{ payload: Uint8Array }>("SELECT payload FROM hand_offs WHERE id = ?", id);
    return row && textOf(row.payload);
  }
}

/** One process owns the file, so a lease is only a fact in memory, and a restart ends them all. */
export class EmbeddedQueues implements Queues {
  readonly #store: Store;
  readonly #recentIds: RecentIds;
  readonly #large: LargePayloads;
  readonly #topics = new Map<string, Topic>();
  #lastId: number;

  constructor(store: Store, recentIds: RecentIds, large: LargePayloads) {
    this.#large = large;
    this.#store = store;
    this.#recentIds = recentIds;
    this.#lastId = store.lastIdOf("hand_offs");
    const leftOver = store.all<Waiting & { topic: string }>(`
      SELECT id, topic, tenant, coalesce(count, 0) AS attempts
      FROM hand_offs LEFT JOIN attempts ON hand_off = id ORDER BY id`);
    for (const { topic, ...message } of leftOver) this.#topic(topic).add({ ...message, isLeftOver: true });
  }

  async publish(
    topic: string,
    tenant: string,
    payload: string,
    { dedupeId, isRelay }: PublishOptions = {},
  ): Promise<{ duplicate: boolean }> {
    checkName("tenant", tenant);
    checkPayload(payload);
    if (isRelay && this.#store.isWritable && payload.length <= RELAY_CHARS_MAX) {
      this.#relay(topic, tenant, payload);
      return { duplicate: false };
    }
    const insert = (text: string, attach?: Attach): Promise<number | undefined> =>
      this.#store.write(() => {
        if (this.#recentIds.find(tenant, [topic, dedupeId]) !== undefined) return undefined;
        const id = this.#store.run(INSERT, ++this.#lastId, topic, tenant, text);
        attach?.("hand_off", id);
        this.#recentIds.add(tenant, [topic, dedupeId], id);
        return id;
      });
    const id = await (isLarge(payload)
      ? this.#large.write(payload, (attach) => insert("", attach))
      : insert(payload));
    if (id !== undefined) this.#topic(topic).add({ id, tenant, attempts: 0 });
    return { duplicate: id === undefined };
  }

  async consume(
    topic: string,
    options: ConsumeOptions,
    handle: (delivery: Delivery) => Promise<void>,
  ): Promise<Stop> {
    return this.#topic(topic).join({ ...options, handle, running: new Set() });
  }

  handleHere(topic: string, message: Omit<Delivery, "attempt">): Promise<void> | undefined {
    return this.#topics.get(topic)?.handleHere({ ...message, attempt: 1 });
  }

  async backlog(topic: string): Promise<number> {
    const sql = "SELECT count(*) AS count FROM hand_offs WHERE topic = ?";
    return this.#store.get<{ count: number }>(sql, topic)?.count ?? 0;
  }

  /** One that is handled before the next commit never reaches the disk: that commit holds all that came of it. */
  #relay(topic: string, tenant: string, payload: string): void {
    const message: Waiting = { id: ++this.#lastId, tenant, attempts: 0, payload };
    const insert = (): void => {
      if (!message.isHandled) this.#store.run(INSERT, message.id, topic, tenant, payload);
    };
    this.#store.writeLater(insert, () => (message.payload = undefined));
    this.#topic(topic).add(message);
  }

  #topic(name: string): Topic {
    const topic = this.#topics.get(name) ?? new Topic(this.#store, this.#large);
    this.#topics.set(name, topic);
    return topic;
  }
}
