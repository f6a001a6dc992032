import { checkPayload } from "../../port/limits.ts";
import type {
  Appended,
  AppendOptions,
  FollowOptions,
  Selection,
  Stop,
  Stored,
  Streams,
  Subject,
} from "../../port/port.ts";
import type { Connection } from "../client/connection.ts";
import { type Blobs, isInline, LostBlobError } from "../stream/blobs.ts";
import { digest, subjectName, tokenAt } from "../stream/names.ts";
import { scan } from "../stream/scan.ts";
import type { Message, Stream } from "../stream/stream.ts";
import { Follower } from "./follower.ts";
import type { Purges } from "./purges.ts";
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
  readonly #purges: Purges;
  readonly #followers = new Set<Follower>();

  constructor(
    connection: Connection,
    families: readonly Omit<Family, "reader">[],
    blobs: Blobs,
    purges: Purges,
  ) {
    this.#connection = connection;
    this.#families = families.map((family) => ({
      ...family,
      reader: new SubjectReader(family.stream, purges),
    }));
    this.#blobs = blobs;
    this.#purges = purges;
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
    let result = await stream.publish(name, packed.data, { after, dedupeId, headers });
    // A server that has lost track of the last message compares with 0, until the next append.
    if (result.kind === "conflict" && after && (await reader.isUntrackedLast(name, after)))
      result = await stream.publish(name, packed.data, { after: 0, dedupeId, headers });
    if (result.kind === "appended") reader.remember(name, result.sequence, headers);
    return result;
  }

  async read(subject: Subject, range: { after?: number; limit?: number } = {}): Promise<Stored[]> {
    const { stream, reader } = this.#family(subject.topic);
    const { after = 0, limit = Infinity } = range;
    return this.#blobs.unpackAll(subject.tenant, stream, () =>
      reader.forwards(subjectName(subject), after, limit),
    );
  }

  async readBackwards(subject: Subject, range: { before?: number; limit: number }): Promise<Stored[]> {
    const { stream, reader } = this.#family(subject.topic);
    const { before = Infinity, limit } = range;
    return this.#blobs.unpackAll(subject.tenant, stream, () =>
      reader.backwards(subjectName(subject), before, limit),
    );
  }

  async last(subject: Subject): Promise<Stored | undefined> {
    return (await this.readBackwards(subject, { limit: 1 }))[0];
  }

  follow(
    subject: Subject,
    after: number,
    onMessage: (message: Stored) => void,
    { expectsNew }: FollowOptions = {},
  ): Stop {
    const read = (seen: number): Promise<Stored[]> => this.read(subject, { after: seen });
    const follower = new Follower(
      this.#connection,
      { subject: subjectName(subject), after, read },
      onMessage,
    );
    this.#followers.add(follower);
    if (expectsNew) follower.catchUpUnlessAnnounced();
    else void follower.catchUp();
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
    await this.#purges.purge(this.#family(subject.topic).stream, subjectName(subject));
  }

  async remove(subject: Subject, { after = 0, before = Infinity, where, isFinal }: Selection): Promise<void> {
    const { tenant } = subject;
    const name = subjectName(subject);
    const { stream } = this.#family(subject.topic);
    const isChosen = async (message: Message): Promise<boolean> => {
      try {
        return !where || where(await this.#blobs.unpack(tenant, message));
      } catch (error) {
        // An earlier try got this far with it.
        if (error instanceof LostBlobError) return true;
        throw error;
      }
    };
    const span = { first: after + 1, last: Math.min(before - 1, await stream.lastSequence()) };
    for await (const message of scan(stream, name, span)) {
      if (!(await isChosen(message))) continue;
      // The blob first, since nothing but its message leads to it.
      await this.#blobs.remove(tenant, message);
      await stream.remove(message.sequence);
    }
    const left = isFinal && (await stream.last(name));
    if (left && isInline(left)) await this.#blobs.purge(tenant, digest(name));
  }

  #family(topic: string): Family {
    const family = this.#families.find(({ prefix }) => `${topic}.`.startsWith(`${prefix}.`));
    if (!family) throw new Error(`No stream holds the topic ${topic}.`);
    return family;
  }
}
