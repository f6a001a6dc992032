import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { RefusedError } from "@reprise/contracts";
import { nanos, type PubAck, StorageType, type StreamConfig, type StreamInfo } from "nats";
import { DUPLICATE_WINDOW_MS } from "../../port/limits.ts";
import type { Appended, AppendOptions } from "../../port/port.ts";
import { LogFullError } from "../../port/space.ts";
import { API_ERRORS, ApiError, type Connection, type Headers, isApiError } from "../client/connection.ts";
import { checkCanReplicate, isAtLeast } from "../client/server-version.ts";
import { digest, FORMAT, HEADERS } from "./names.ts";

const MESSAGE_ID = "Nats-Msg-Id";
const CREATE_TRIES_MAX = 5;
const IN_FLIGHT_TRIES_MAX = 200;
const PAUSE_MS = 25;

export interface Message {
  readonly subject: string;
  readonly sequence: number;
  readonly storedAt: number;
  readonly data: Buffer;
  readonly headers: Headers;
}

type StreamDefinition = Partial<StreamConfig> & { readonly name: string };

interface MessageReply {
  readonly message: { subject: string; seq: number; time: string; data?: string; hdrs?: string };
}

function parseHeaders(base64 = ""): Headers {
  const lines = Buffer.from(base64, "base64")
    .toString()
    .matchAll(/^([\w-]+): *(.*)$/gm);
  return Object.fromEntries(lines.map(([, name, value]) => [name, value]));
}

/** One JetStream stream. Every read asks its leader, since a direct get may be stale. */
export class Stream {
  readonly name: string;
  readonly #connection: Connection;

  /** For a stream that exists. */
  constructor(connection: Connection, name: string) {
    this.#connection = connection;
    this.name = name;
  }

  /** Creates it if it is missing. An existing stream keeps its operator's settings, except for `replicas`. */
  static async open(
    connection: Connection,
    definition: StreamDefinition,
    replicas?: number,
  ): Promise<Stream> {
    const stream = new Stream(connection, definition.name);
    for (let tries = 1; ; tries++) {
      try {
        await stream.#ensure(definition, replicas);
        return stream;
      } catch (error) {
        // Replicas that start together trip over one another's half-made streams.
        if (!(error instanceof ApiError)) throw error;
        if (tries === CREATE_TRIES_MAX) {
          throw new Error(`Cannot set up the stream ${stream.name}. ${error.message}`, { cause: error });
        }
        await sleep(PAUSE_MS * 2 ** tries);
      }
    }
  }

  /** Once a subject's last message is removed, an old server says that it has none, though earlier ones are left. */
  get losesTrackOfLast(): boolean {
    return !isAtLeast(this.#connection.serverVersion, 2, 12);
  }

  /** 2.9 goes on counting what a filtered purge removed against its limit, so a full store would stay full. */
  get purgesOneByOne(): boolean {
    return !isAtLeast(this.#connection.serverVersion, 2, 10);
  }

  /** Stores the message once, however often it must be sent. */
  async publish(
    subject: string,
    data: Uint8Array | string,
    { after, dedupeId, headers: own }: AppendOptions & { headers?: Headers } = {},
  ): Promise<Appended> {
    const write = randomUUID();
    // The server compares ids across the whole stream.
    const id = dedupeId === undefined ? write : digest(subject, dedupeId);
    const expectation = after !== undefined && { "Nats-Expected-Last-Subject-Sequence": String(after) };
    const headers = { ...own, [MESSAGE_ID]: id, [HEADERS.write]: write, ...expectation };
    let mayBeStored = false;

    const ack = await this.#send(subject, data, headers, () => (mayBeStored = true));
    if (ack) {
      const isOwn = !ack.duplicate || (mayBeStored && (await this.#mayBeFrom(write, ack.seq)));
      return { kind: isOwn ? "appended" : "duplicate", sequence: ack.seq };
    }

    // Some versions check the sequence before the id, so a repeat looks like a conflict.
    const winner =
      mayBeStored || dedupeId !== undefined ? await this.next(subject, (after ?? 0) + 1) : undefined;
    if (winner?.headers[MESSAGE_ID] !== id) return { kind: "conflict" };
    return {
      kind: winner.headers[HEADERS.write] === write ? "appended" : "duplicate",
      sequence: winner.sequence,
    };
  }

  at(sequence: number): Promise<Message | undefined> {
    return this.#get({ seq: sequence });
  }

  last(subject: string): Promise<Message | undefined> {
    return this.#get({ last_by_subj: subject });
  }

  /** The first that matches, from this sequence on. */
  next(filter: string, from: number): Promise<Message | undefined> {
    return this.#get({ seq: from, next_by_subj: filter });
  }

  async lastSequence(): Promise<number> {
    return (await this.#info()).state.last_seq;
  }

  /** How many messages it holds. */
  async size(): Promise<number> {
    return (await this.#info()).state.messages;
  }

  async replicas(): Promise<number> {
    return (await this.#info()).config.num_replicas;
  }

  /** Those that hold a message. */
  async subjects(filter: string): Promise<string[]> {
    return [...(await this.countBySubject(filter)).counts.keys()];
  }

  /** How many messages each subject holds, and as of which sequence. */
  async countBySubject(filter: string): Promise<{ counts: Map<string, number>; lastSequence: number }> {
    const counts = new Map<string, number>();
    for (let offset = 0; ;) {
      const { state, total = 0 } = await this.#info({ subjects_filter: filter, offset });
      const page = Object.entries(state.subjects ?? {});
      for (const [subject, count] of page) counts.set(subject, count);
      offset += page.length;
      if (page.length === 0 || offset >= total) return { counts, lastSequence: state.last_seq };
    }
  }

  async remove(sequence: number): Promise<void> {
    try {
      await this.#connection.api(({ streams }) => streams.deleteMessage(this.name, sequence, false));
    } catch (error) {
      const mayBeGone = isApiError(error, API_ERRORS.sequenceNotFound, API_ERRORS.deleteFailed);
      if (!mayBeGone || (await this.at(sequence))) throw error;
    }
  }

  async deleteConsumer(name: string): Promise<void> {
    try {
      await this.#connection.api(({ consumers }) => consumers.delete(this.name, name));
    } catch (error) {
      if (!isApiError(error, API_ERRORS.noConsumer)) throw error;
    }
  }

  /** What has a sequence above `upTo` stays. */
  async purge(filter: string, upTo = Infinity): Promise<void> {
    if (filter !== ">" && this.purgesOneByOne) {
      let found = await this.next(filter, 1);
      for (; found && found.sequence <= upTo; found = await this.next(filter, found.sequence + 1))
        await this.remove(found.sequence);
      if (upTo < Infinity) return;
    }
    const request = { filter, ...(upTo < Infinity && { seq: upTo + 1 }) };
    if (upTo > 0) await this.#connection.api(({ streams }) => streams.purge(this.name, request));
  }

  /**
   * Gives nothing on a conflict. A rival still being replicated is waited for, as it may be this very write.
   * The client's `publish` would replace only the one request, and measured 3% to 5% slower.
   */
  async #send(
    subject: string,
    data: Uint8Array | string,
    headers: Headers,
    onUnanswered: () => void,
  ): Promise<PubAck | undefined> {
    const connection = this.#connection;
    for (let tries = 0; tries < IN_FLIGHT_TRIES_MAX; tries++) {
      try {
        const ack = await connection.api(
          () => connection.request<PubAck>(subject, data, headers),
          onUnanswered,
        );
        if (ack.seq > 0) return ack;
      } catch (error) {
        if (isApiError(error, API_ERRORS.wrongLastSequence)) return undefined;
        if (isApiError(error, API_ERRORS.serverFull, API_ERRORS.accountFull)) throw new LogFullError();
        if (!isApiError(error, API_ERRORS.wrongLastSequenceInFlight, API_ERRORS.duplicateInFlight))
          throw error;
      }
      await sleep(PAUSE_MS);
    }
    throw new RefusedError("unavailable", `The stream ${this.name} is not replicating its messages.`);
  }

  /** A hand-off may be gone already, and then its writer cannot be known. */
  async #mayBeFrom(write: string, sequence: number): Promise<boolean> {
    const stored = await this.at(sequence);
    return !stored || stored.headers[HEADERS.write] === write;
  }

  /** The client's `getMessage` decodes base64 byte by byte, which made reads 9% (1 kB) to 34% (500 kB) slower. */
  async #get(query: object): Promise<Message | undefined> {
    const connection = this.#connection;
    const ask = (): Promise<MessageReply> =>
      connection.request(`$JS.API.STREAM.MSG.GET.${this.name}`, JSON.stringify(query));
    try {
      const { message } = await connection.api(() => connection.limitGets(ask));
      const data = Buffer.from(message.data ?? "", "base64");
      return {
        subject: message.subject,
        sequence: message.seq,
        storedAt: Date.parse(message.time),
        data,
        headers: parseHeaders(message.hdrs),
      };
    } catch (error) {
      if (isApiError(error, API_ERRORS.noMessage)) return undefined;
      throw error;
    }
  }

  /** Every sweep and poll asks this, and the client's `streams.info` measured 9% slower. */
  #info(query: object = {}): Promise<StreamInfo & { total?: number }> {
    const connection = this.#connection;
    return connection.api(() =>
      connection.request(`$JS.API.STREAM.INFO.${this.name}`, JSON.stringify(query)),
    );
  }

  async #ensure(definition: StreamDefinition, replicas: number | undefined): Promise<void> {
    checkCanReplicate(this.#connection.serverVersion, replicas);
    const { config } = await this.#info().catch((error: unknown) => {
      if (!isApiError(error, API_ERRORS.noStream)) throw error;
      return this.#connection.api(({ streams }) =>
        streams.add({
          description: FORMAT,
          storage: StorageType.File,
          num_replicas: replicas ?? 1,
          duplicate_window: nanos(DUPLICATE_WINDOW_MS),
          ...definition,
        }),
      );
    });
    if (config.description !== FORMAT) {
      throw new Error(
        `The stream ${this.name} is "${config.description ?? ""}", not "${FORMAT}". Upgrade Reprise.`,
      );
    }
    checkCanReplicate(this.#connection.serverVersion, replicas ?? config.num_replicas);
    if (replicas !== undefined && replicas !== config.num_replicas) {
      await this.#connection.api(({ streams }) => streams.update(this.name, { num_replicas: replicas }));
    }
  }
}
