import type { Storage, StoredBytes } from "../../port/port.ts";
import type { Connection } from "../client/connection.ts";
import type { Purges } from "../log/purges.ts";
import { type Blobs, ownerOf } from "../stream/blobs.ts";
import {
  HEADERS,
  TENANT_GONE,
  tenantToken,
  tokenAt,
  wakeSubject,
  WORK_STREAM_PREFIX,
} from "../stream/names.ts";
import { scanAll } from "../stream/scan.ts";
import { Stream } from "../stream/stream.ts";
import { ByteCounter } from "./byte-counter.ts";

/** A hand-off owns its chunks under a UUID, and a subject under a digest. */
const HAND_OFF_OWNER = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

interface StorageParts {
  readonly families: readonly { readonly prefix: string; readonly stream: Stream }[];
  /** Those whose subjects are `<family>.<tenant>.…`. */
  readonly keyed: readonly Stream[];
  readonly blobStream: Stream;
  readonly blobs: Blobs;
  readonly purges: Purges;
}

/** A topic has two tokens, and a subject may have a key after its tenant. */
function filtersOf(prefix: string, tenant: string): string[] {
  const subject = `${prefix.includes(".") ? prefix : `${prefix}.*`}.${tenantToken(tenant)}`;
  return [subject, `${subject}.*`];
}

export class JetStreamStorage implements Storage {
  readonly #connection: Connection;
  readonly #parts: StorageParts;
  readonly #counters: ReadonlyMap<string, ByteCounter>;

  constructor(connection: Connection, parts: StorageParts) {
    this.#connection = connection;
    this.#parts = parts;
    this.#counters = new Map(
      parts.families.map(({ prefix, stream }) => [prefix, new ByteCounter(stream, parts.blobs)]),
    );
  }

  async bytes(tenant: string): Promise<StoredBytes> {
    const measure = (prefix: string) => this.#counters.get(prefix)?.bytes(tenant, filtersOf(prefix, tenant));
    const [journals = 0, history = 0] = await Promise.all([measure("run.journal"), measure("history")]);
    return { journals, history };
  }

  async removeTenant(tenant: string): Promise<void> {
    const token = tenantToken(tenant);
    const { families, keyed } = this.#parts;
    for (const { topic, stream } of await this.#workStreams()) {
      await stream.purge(`${topic}.${token}`);
      // Or each replica would make its consumer again.
      this.#connection.send(`${wakeSubject(topic)}.${token}`, TENANT_GONE);
      await stream.deleteConsumer(token);
    }
    for (const { prefix, stream } of families) {
      for (const filter of filtersOf(prefix, tenant)) await stream.purge(filter);
    }
    for (const stream of keyed) await stream.purge(`*.${token}.>`);
  }

  /** A server drops a file once no message in it is left, and cannot be asked to do so sooner. */
  async scrub(): Promise<void> {}

  async removeOrphans(storedBefore: number): Promise<void> {
    const { families, blobStream, blobs, purges } = this.#parts;
    const streams = families.map(({ stream }) => stream);
    await purges.finish(streams, storedBefore);
    const suspects = new Map<string, string>();
    for (const subject of await blobStream.subjects("blob.>")) {
      const owner = tokenAt(subject, 2);
      if (!HAND_OFF_OWNER.test(owner) || suspects.has(owner)) continue;
      const chunk = await blobStream.last(subject);
      if (chunk && chunk.storedAt < storedBefore) suspects.set(owner, tokenAt(subject, 1));
    }
    if (suspects.size === 0) return;
    for (const { stream } of await this.#workStreams()) {
      await scanAll(stream, ">", { first: 1, last: await stream.lastSequence() }, ({ headers }) =>
        suspects.delete(ownerOf(headers[HEADERS.blob]) ?? ""),
      );
    }
    for (const [owner, tenant] of suspects) await blobs.purge(tenant, owner);
  }

  /** From the server, since this process knows only the topics that it uses. */
  async #workStreams(): Promise<{ topic: string; stream: Stream }[]> {
    const all = await this.#connection.api(({ streams }) => Array.fromAsync(streams.list()));
    return all
      .filter(({ config }) => config.name.startsWith(WORK_STREAM_PREFIX))
      .map(({ config: { name, subjects } }) => ({
        topic: (subjects[0] ?? "").replace(/\.\*$/, ""),
        stream: new Stream(this.#connection, name),
      }));
  }
}
