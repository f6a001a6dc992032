import { createHash } from "node:crypto";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import { bytesOf, giveWayIfLarge, Slicer } from "@reprise/util/slicing";
import { RECORD_BYTES_MAX } from "../../port/limits.ts";
import type { Stored } from "../../port/port.ts";
import { textOf } from "../../port/text.ts";
import type { Headers } from "../client/connection.ts";
import { HEADERS, token } from "./names.ts";
import type { Message, Stream } from "./stream.ts";

/** Leaves room for headers within the server's default limit of 1 MiB. */
const CHUNK_BYTES = RECORD_BYTES_MAX;
const CHUNK_PAUSE_MS_MAX = 20;
const REMOVAL_CHECKS_MAX = 100;
const REMOVAL_PAUSE_MS = 25;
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

export function isInline(packed: Packed): boolean {
  return !packed.headers[HEADERS.blob];
}

export function ownerOf(reference = ""): string | undefined {
  return REFERENCE.exec(reference)?.groups?.["owner"];
}

/** Every tenant's messages queue behind a chunk on the connection, so after each it is left free for as long. */
async function leavingRoom<Result>(transfer: Promise<Result>): Promise<Result> {
  const startedAt = performance.now();
  const result = await transfer;
  await sleep(Math.min(performance.now() - startedAt, CHUNK_PAUSE_MS_MAX));
  return result;
}

/**
 * Large payloads, as chunks on `<family>.<tenant>.<owner>.<sha256>.<index>`. The owner is the subject or message
 * that needs them, so one purge removes them all. The client's object store cannot open these subjects, leaves a marker
 * for each deletion, and took about four times as long to write 3 MB and twice as long to read it.
 */
export class Blobs {
  readonly #stream: Stream;
  readonly #family: string;

  constructor(stream: Stream, family: string) {
    this.#stream = stream;
    this.#family = family;
  }

  async pack(tenant: string, owner: string, payload: string): Promise<Packed> {
    const data = await bytesOf(payload);
    if (data.length <= CHUNK_BYTES) return { data, headers: {} };
    const chunks = Array.from({ length: Math.ceil(data.length / CHUNK_BYTES) }, (_, index) =>
      data.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
    );
    const hasher = createHash("sha256");
    const slicer = new Slicer();
    for (const chunk of chunks) {
      hasher.update(chunk);
      await slicer.spend(chunk.length);
    }
    const name = `${owner}.${hasher.digest("base64url")}`;
    for (const [index, chunk] of chunks.entries()) {
      // A chunk that is already there is a conflict, and has these very bytes.
      await leavingRoom(this.#stream.publish(this.#subject(tenant, `${name}.${index}`), chunk, { after: 0 }));
    }
    return { data: new Uint8Array(), headers: { [HEADERS.blob]: `${name} ${chunks.length}` } };
  }

  async unpack(tenant: string, packed: Packed): Promise<string> {
    const reference = packed.headers[HEADERS.blob];
    if (!reference) return textOf(packed.data);
    const { owner, sha256, chunks = 0 } = REFERENCE.exec(reference)?.groups ?? {};
    const hasher = createHash("sha256");
    const decoder = new StringDecoder();
    const parts: string[] = [];
    for (let index = 0; index < Number(chunks); index++) {
      const chunk = await leavingRoom(
        this.#stream.last(this.#subject(tenant, `${owner}.${sha256}.${index}`)),
      );
      if (!chunk) throw new LostBlobError(reference);
      hasher.update(chunk.data);
      parts.push(decoder.write(chunk.data));
    }
    if (hasher.digest("base64url") !== sha256) throw new LostBlobError(reference);
    const payload = parts.join("");
    await giveWayIfLarge(payload);
    return payload;
  }

  /** Nothing if the message is being removed. Its blob goes first, so that looks like damage until it follows. */
  async unpackUnlessRemoved(tenant: string, stream: Stream, message: Message): Promise<string | undefined> {
    try {
      return await this.unpack(tenant, message);
    } catch (error) {
      if (!(error instanceof LostBlobError)) throw error;
      for (let checks = 0; checks < REMOVAL_CHECKS_MAX; checks++) {
        if (!(await stream.at(message.sequence))) return undefined;
        await sleep(REMOVAL_PAUSE_MS);
      }
      throw error;
    }
  }

  /** Looks again if a message that was found is removed meanwhile. */
  async unpackAll(tenant: string, stream: Stream, find: () => Promise<Message[]>): Promise<Stored[]> {
    const stored: Stored[] = [];
    for (const message of await find()) {
      const payload = await this.unpackUnlessRemoved(tenant, stream, message);
      if (payload === undefined) return this.unpackAll(tenant, stream, find);
      stored.push({ sequence: message.sequence, payload });
    }
    return stored;
  }

  /** Removes the blob of a message that is its own owner. */
  async release(tenant: string, packed: Packed): Promise<void> {
    const owner = ownerOf(packed.headers[HEADERS.blob]);
    if (owner) await this.purge(tenant, owner);
  }

  /** Removes one of an owner's blobs. */
  async remove(tenant: string, packed: Packed): Promise<void> {
    const { owner, sha256 } = REFERENCE.exec(packed.headers[HEADERS.blob] ?? "")?.groups ?? {};
    if (owner) await this.purge(tenant, `${owner}.${sha256}`);
  }

  /** Of the payload, for which only its last chunk is read. */
  async sizeOf(tenant: string, packed: Packed): Promise<number> {
    const { owner, sha256, chunks } = REFERENCE.exec(packed.headers[HEADERS.blob] ?? "")?.groups ?? {};
    if (!owner) return packed.data.length;
    const index = Number(chunks) - 1;
    const last = await this.#stream.last(this.#subject(tenant, `${owner}.${sha256}.${index}`));
    return last ? index * CHUNK_BYTES + last.data.length : 0;
  }

  purge(tenant: string, owner: string, upTo?: number): Promise<void> {
    return this.#stream.purge(this.#subject(tenant, `${owner}.>`), upTo);
  }

  #subject(tenant: string, rest: string): string {
    return `${this.#family}.${token(tenant)}.${rest}`;
  }
}

/** The part of a received message that `unpack` needs. */
export function packedOf(message: { data: Uint8Array; headers?: { get(name: string): string } }): Packed {
  return { data: message.data, headers: { [HEADERS.blob]: message.headers?.get(HEADERS.blob) ?? "" } };
}
