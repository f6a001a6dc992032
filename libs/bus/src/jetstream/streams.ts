import type { Appended, AppendOptions, Stop, Stored, Streams, Subject } from "../port.ts";
import { checkPayload } from "../rules.ts";
import type { Blobs } from "./blobs.ts";
import type { Connection } from "./connection.ts";
import { Follower } from "./follower.ts";
import { digest, subjectName, tokenAt } from "./names.ts";
import type { Message, Stream } from "./stream.ts";
import { SubjectReader } from "./subject-reader.ts";

/** A cluster can lose a subject's last announcement without any reconnection, so followers also check. */
const FOLLOWER_CHECK_MS = 5_000;

interface Family {
  readonly prefix: string;
  readonly stream: Stream;
  readonly reader: SubjectReader;
}

export class JetStreamStreams implements Streams {
  readonly #connection: Connection;
  readonly #families: readonly Family[];
  readonly #blobs: Blobs;
  readonly #followers = new Set<Follower>();

  constructor(connection: Connection, families: readonly Omit<Family, "reader">[], blobs: Blobs) {
    this.#connection = connection;
    this.#families = families.map((family) => ({ ...family, reader: new SubjectReader(family.stream) }));
    this.#blobs = blobs;
    connection.onReconnect(() => this.#followers.forEach((follower) => void follower.catchUp()));
    connection.repeat(FOLLOWER_CHECK_MS, async () => {
      for (const follower of Array.from(this.#followers)) await follower.catchUp();
    });
  }

  async append(
    subject: Subject,
    payload: string,
    { after, dedupeId }: AppendOptions = {},
  ): Promise<Appended> {
    const name = subjectName(subject);
    checkPayload(payload);
    const { stream, reader } = this.#family(subject.topic);
    const packed = await this.#blobs.pack(subject.tenant, digest(name), payload);
    const headers = { ...packed.headers, ...(after !== undefined && reader.linkTo(name, after)) };
    const result = await stream.publish(name, packed.data, { after, dedupeId, headers });
    if (result.kind === "appended") reader.remember(name, result.sequence, headers);
    return result;
  }

  async read(subject: Subject, range: { after?: number; limit?: number } = {}): Promise<Stored[]> {
    const { reader } = this.#family(subject.topic);
    const { after = 0, limit = Infinity } = range;
    return this.#unpack(subject, await reader.forwards(subjectName(subject), after, limit));
  }

  async readBackwards(subject: Subject, range: { before?: number; limit: number }): Promise<Stored[]> {
    const { reader } = this.#family(subject.topic);
    const { before = Infinity, limit } = range;
    return this.#unpack(subject, await reader.backwards(subjectName(subject), before, limit));
  }

  async last(subject: Subject): Promise<Stored | undefined> {
    return (await this.readBackwards(subject, { limit: 1 }))[0];
  }

  follow(subject: Subject, after: number, onMessage: (message: Stored) => void): Stop {
    const read = (seen: number): Promise<Stored[]> => this.read(subject, { after: seen });
    const follower = new Follower(
      this.#connection,
      { subject: subjectName(subject), after, read },
      onMessage,
    );
    this.#followers.add(follower);
    void follower.catchUp();
    return async () => {
      this.#followers.delete(follower);
      follower.stop();
    };
  }

  async tenants(topic: Subject["topic"]): Promise<string[]> {
    const subjects = await this.#family(topic).stream.subjects(`${topic}.>`);
    return [...new Set(subjects.map((subject) => tokenAt(subject, 2)))].sort();
  }

  async purge(subject: Subject): Promise<void> {
    const name = subjectName(subject);
    await this.#family(subject.topic).stream.purge(name);
    await this.#blobs.purge(subject.tenant, digest(name));
  }

  async #unpack({ tenant }: Subject, messages: readonly Message[]): Promise<Stored[]> {
    const stored: Stored[] = [];
    for (const message of messages) {
      stored.push({ sequence: message.sequence, payload: await this.#blobs.unpack(tenant, message) });
    }
    return stored;
  }

  #family(topic: string): Family {
    const family = this.#families.find(({ prefix }) => `${topic}.`.startsWith(`${prefix}.`));
    if (!family) throw new Error(`No stream holds the topic ${topic}.`);
    return family;
  }
}
