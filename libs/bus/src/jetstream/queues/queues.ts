import { randomUUID } from "node:crypto";
import { RetentionPolicy } from "nats";
import { checkPayload } from "../../port/limits.ts";
import type { ConsumeOptions, Delivery, PublishOptions, Queues, Stop } from "../../port/port.ts";
import { LogFullError } from "../../port/space.ts";
import type { Connection } from "../client/connection.ts";
import type { Blobs } from "../stream/blobs.ts";
import { tenantToken, wakeSubject, workStreamName } from "../stream/names.ts";
import { Stream } from "../stream/stream.ts";
import { Shortcuts } from "./shortcuts.ts";
import { TopicConsumer } from "./topic-consumer.ts";

/** Each topic has a work-queue stream, which drops a message once it is acknowledged. Its size is the backlog. */
export class JetStreamQueues implements Queues {
  readonly #connection: Connection;
  readonly #blobs: Blobs;
  readonly #options: { readonly leaseMs: number; readonly replicas?: number };
  readonly #streams = new Map<string, Promise<Stream>>();
  readonly #consumers = new Map<string, TopicConsumer>();
  readonly #shortcuts = new Shortcuts(this);

  constructor(connection: Connection, blobs: Blobs, options: { leaseMs: number; replicas?: number }) {
    this.#connection = connection;
    this.#blobs = blobs;
    this.#options = options;
  }

  async publish(
    topic: string,
    tenant: string,
    payload: string,
    { dedupeId, isRelay, isBrief }: PublishOptions = {},
  ): Promise<{ duplicate: boolean }> {
    const token = tenantToken(tenant);
    checkPayload(payload);
    if (isRelay && isBrief && (await this.#shortcuts.take(topic, tenant, payload)))
      return { duplicate: false };
    const stream = await this.#stream(topic);
    const owner = randomUUID();
    try {
      const packed = await this.#blobs.pack(tenant, owner, payload);
      const { kind } = await stream.publish(`${topic}.${token}`, packed.data, {
        dedupeId,
        headers: packed.headers,
      });
      if (kind === "duplicate") await this.#blobs.release(tenant, packed);
      else this.#connection.send(`${wakeSubject(topic)}.${token}`, "");
      return { duplicate: kind === "duplicate" };
    } catch (error) {
      // Chunks that were stored would hold the last of the room.
      if (error instanceof LogFullError) await this.#blobs.purge(tenant, owner);
      throw error;
    }
  }

  async consume(
    topic: string,
    options: ConsumeOptions,
    handle: (delivery: Delivery) => Promise<void>,
  ): Promise<Stop> {
    const consumer = new TopicConsumer({
      connection: this.#connection,
      stream: await this.#stream(topic),
      blobs: this.#blobs,
      leaseMs: this.#options.leaseMs,
      topic,
      ...options,
      handle: async (delivery) => {
        const overdue = this.#shortcuts.overdue(topic, delivery.payload);
        if (!overdue || !(await overdue)) await handle(delivery);
      },
    });
    this.#consumers.set(topic, consumer);
    // A poll that fails is made again in a moment.
    await consumer.poll().catch((error: unknown) => this.#connection.report(error));
    return () => consumer.stop();
  }

  handleHere(topic: string, message: Omit<Delivery, "attempt">): Promise<void> | undefined {
    return this.#consumers.get(topic)?.handleHere({ ...message, attempt: 1 });
  }

  async backlog(topic: string): Promise<number> {
    return (await this.#stream(topic)).size();
  }

  #stream(topic: string): Promise<Stream> {
    let stream = this.#streams.get(topic);
    if (!stream) {
      const definition = {
        name: workStreamName(topic),
        subjects: [`${topic}.*`],
        retention: RetentionPolicy.Workqueue,
      };
      stream = Stream.open(this.#connection, definition, this.#options.replicas);
      this.#streams.set(topic, stream);
      stream.catch(() => this.#streams.delete(topic));
    }
    return stream;
  }
}
