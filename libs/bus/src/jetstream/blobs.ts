import { hash } from "node:crypto";
import { RECORD_BYTES_MAX } from "../rules.ts";
import type { Headers } from "./connection.ts";
import { HEADERS, token } from "./names.ts";
import type { Stream } from "./stream.ts";

/** Leaves room for headers within the server's default limit of 1 MiB. */
const CHUNK_BYTES = RECORD_BYTES_MAX;
const CHUNKS_AT_ONCE = 4;
const REFERENCE = /^(?<owner>[\w-]+)\.(?<sha256>[\w-]+) (?<chunks>\d{1,4})$/;

/** What travels in a message: the payload itself, or a header that says where it is. */
export interface Packed {
  readonly data: Uint8Array;
  readonly headers: Headers;
}

export class LostBlobError extends Error {
  override readonly name = "LostBlobError";

  constructor(reference: string) {
    super(`The large value ${reference} is missing or damaged.`);
  }
}

export function textOf(data: Uint8Array): string {
  return Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString();
}

export function isInline(packed: Packed): boolean {
  return !packed.headers[HEADERS.blob];
}

async function forEachChunk(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  let next = 0;
  const worker = async (): Promise<void> => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: CHUNKS_AT_ONCE }, worker));
}

/**
 * Large payloads, as chunks on `<family>.<tenant>.<owner>.<sha256>.<index>`. The owner is the subject or message
 * that needs them, so one purge removes them all. Unlike NATS's object store, this needs no consumer to read,
 * leaves no tombstones, and lets any write be repeated.
 */
export class Blobs {
  readonly #stream: Stream;
  readonly #family: string;

  constructor(stream: Stream, family: string) {
    this.#stream = stream;
    this.#family = family;
  }

  async pack(tenant: string, owner: string, payload: string): Promise<Packed> {
    const data = Buffer.from(payload);
    if (data.length <= CHUNK_BYTES) return { data, headers: {} };
    const name = `${owner}.${hash("sha256", data, "base64url")}`;
    const chunks = Math.ceil(data.length / CHUNK_BYTES);
    await forEachChunk(chunks, (index) => {
      const chunk = data.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
      // A chunk that is already there is a conflict, and has these very bytes.
      return this.#stream.publish(this.#subject(tenant, `${name}.${index}`), chunk, { after: 0 });
    });
    return { data: new Uint8Array(), headers: { [HEADERS.blob]: `${name} ${chunks}` } };
  }

  async unpack(tenant: string, packed: Packed): Promise<string> {
    const reference = packed.headers[HEADERS.blob];
    if (!reference) return textOf(packed.data);
    const { owner, sha256, chunks = 0 } = REFERENCE.exec(reference)?.groups ?? {};
    const parts: Buffer[] = [];
    await forEachChunk(Number(chunks), async (index) => {
      const chunk = await this.#stream.last(this.#subject(tenant, `${owner}.${sha256}.${index}`));
      if (!chunk) throw new LostBlobError(reference);
      parts[index] = chunk.data;
    });
    const data = Buffer.concat(parts);
    if (hash("sha256", data, "base64url") !== sha256) throw new LostBlobError(reference);
    return data.toString();
  }

  /** Removes the blob of a message that is its own owner. */
  async release(tenant: string, packed: Packed): Promise<void> {
    const owner = REFERENCE.exec(packed.headers[HEADERS.blob] ?? "")?.groups?.["owner"];
    if (owner) await this.purge(tenant, owner);
  }

  purge(tenant: string, owner: string): Promise<void> {
    return this.#stream.purge(this.#subject(tenant, `${owner}.>`));
  }

  #subject(tenant: string, rest: string): string {
    return `${this.#family}.${token(tenant)}.${rest}`;
  }
}

/** The part of a received message that `unpack` needs. */
export function packedOf(message: { data: Uint8Array; headers?: { get(name: string): string } }): Packed {
  return { data: message.data, headers: { [HEADERS.blob]: message.headers?.get(HEADERS.blob) ?? "" } };
}
