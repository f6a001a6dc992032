import { Connection } from "../jetstream/client/connection.ts";
import type { JetStreamOptions } from "../jetstream/client/options.ts";
import { Purges } from "../jetstream/log/purges.ts";
import { SubjectReader } from "../jetstream/log/subject-reader.ts";
import { Blobs } from "../jetstream/stream/blobs.ts";
import {
  BLOB_STREAM,
  HEADERS,
  LOG_STREAMS,
  RECORD_STREAM,
  tokenAt,
  workStreamName,
} from "../jetstream/stream/names.ts";
import { type Message, Stream } from "../jetstream/stream/stream.ts";
import type { Subject } from "../port/port.ts";
import type { LogEntry } from "./entry.ts";

const RETRY_FOR_MS = 30_000;
const GETS_AT_ONCE = 32;

/** Nothing here creates a stream. Each is looked for when it is wanted, as a topic's first message makes its own. */
async function connect(options: JetStreamOptions) {
  const connection = await Connection.open({ ...options, retryForMs: RETRY_FOR_MS });
  async function names(): Promise<string[]> {
    const all = await connection.api(({ streams }) => Array.fromAsync(streams.names()));
    return all.filter((name) => name.startsWith("REPRISE_"));
  }
  async function find(name: string): Promise<Stream | undefined> {
    return (await names()).includes(name) ? Stream.open(connection, { name, subjects: [] }) : undefined;
  }
  return { names, find, [Symbol.asyncDispose]: () => connection.close() };
}

/** In order, up to the message that was the last when this began. */
async function* messagesOf(stream: Stream): AsyncGenerator<Message> {
  const last = await stream.lastSequence();
  for (let from = 1; from <= last;) {
    const first = await stream.next(">", from);
    if (!first || first.sequence > last) return;
    const length = Math.min(GETS_AT_ONCE, last - first.sequence);
    const rest = await Promise.all(Array.from({ length }, (_, i) => stream.at(first.sequence + 1 + i)));
    yield* [first, ...rest].filter((message) => message !== undefined);
    from = first.sequence + length + 1;
  }
}

function subjectOf({ subject }: Message): Subject {
  const [family, name, , key] = subject.split(".");
  return {
    topic: `${family}.${name}` as Subject["topic"],
    tenant: tokenAt(subject, 2),
    ...(key && { key: tokenAt(subject, 3) }),
  };
}

/** A journal or a conversation is read whole, since the start of one that expires meanwhile would look unfinished. */
async function* payloadsOf(stream: Stream | undefined, blobStream: Stream) {
  if (!stream) return;
  const blobs = new Blobs(blobStream, "blob");
  const reader = new SubjectReader(stream, new Purges(blobStream, blobs));
  const readWhole = new Set<string>();
  for await (const message of messagesOf(stream)) {
    const subject = subjectOf(message);
    if (subject.key === undefined) {
      const payload = await blobs.unpackUnlessRemoved(subject.tenant, stream, message);
      if (payload !== undefined) yield { subject, payload };
    } else if (!readWhole.has(message.subject)) {
      readWhole.add(message.subject);
      const find = (): Promise<Message[]> => reader.forwards(message.subject, 0, Infinity);
      for (const { payload } of await blobs.unpackAll(subject.tenant, stream, find))
        yield { subject, payload };
    }
  }
}

/** By subject, since a record that is overwritten meanwhile moves to the end of the stream. */
async function* recordsOf(stream: Stream | undefined): AsyncGenerator<LogEntry> {
  for (const subject of (await stream?.subjects(">")) ?? []) {
    const message = await stream?.last(subject);
    if (!message) continue;
    const key = JSON.parse(decodeURIComponent(message.headers[HEADERS.key] ?? "")) as string;
    yield { kind: "record", tenant: tokenAt(subject, 1), key, payload: message.data.toString() };
  }
}

/**
 * JetStream has no snapshot across streams. Journals are read first and what follows from them after, so the copy
 * has the index entry, the trace and the tenant of every run that it has.
 */
export async function* readJetStream(
  options: JetStreamOptions,
  handOffTopics: readonly string[],
): AsyncGenerator<LogEntry> {
  await using streams = await connect(options);
  const blobStream = await streams.find(BLOB_STREAM);
  if (!blobStream) return;
  const journals = LOG_STREAMS["run.journal"];
  for await (const stored of payloadsOf(await streams.find(journals), blobStream))
    yield { kind: "message", ...stored };
  for (const topic of handOffTopics) {
    for await (const { subject, payload } of payloadsOf(
      await streams.find(workStreamName(topic)),
      blobStream,
    )) {
      yield { kind: "hand_off", tenant: subject.tenant, topic, payload };
    }
  }
  for (const name of Object.values(LOG_STREAMS).filter((other) => other !== journals)) {
    for await (const stored of payloadsOf(await streams.find(name), blobStream))
      yield { kind: "message", ...stored };
  }
  yield* recordsOf(await streams.find(RECORD_STREAM));
}

/** The streams stay, with whatever settings their operator gave them. */
export async function emptyJetStream(options: JetStreamOptions): Promise<void> {
  await using streams = await connect(options);
  for (const name of await streams.names()) await (await streams.find(name))?.purge(">");
}
