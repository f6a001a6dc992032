// Server 2.9 has a subject's messages removed one at a time, from the start. So that no reader takes the rest for the
// whole, a purge first leaves a marker among the subject's blobs, which are removed last.
import { LogFullError } from "../../port/space.ts";
import type { Blobs } from "../stream/blobs.ts";
import { digest, HEADERS, token, tokenAt } from "../stream/names.ts";
import type { Message, Stream } from "../stream/stream.ts";

const SUFFIX = "purging";

interface Marker {
  readonly stream: string;
  readonly subject: string;
  /** The subject's last sequence when the purge began. */
  readonly upTo: number;
}

const tenantOf = (subject: string): string => tokenAt(subject, 2);
const markerSubject = (subject: string): string =>
  `blob.${token(tenantOf(subject))}.${digest(subject)}.${SUFFIX}`;
const markerIn = ({ data }: Message): Marker => JSON.parse(data.toString()) as Marker;

/** Removes a subject with its blobs. */
export class Purges {
  readonly #blobStream: Stream;
  readonly #blobs: Blobs;

  constructor(blobStream: Stream, blobs: Blobs) {
    this.#blobStream = blobStream;
    this.#blobs = blobs;
  }

  /** Once the subject reads as empty it can be begun anew, and then its new messages and blobs must stay. */
  async purge(stream: Stream, subject: string): Promise<void> {
    const last = stream.purgesOneByOne ? await stream.last(subject) : undefined;
    if (last) await this.#mark({ stream: stream.name, subject, upTo: last.sequence });
    const blobsUpTo = await this.#blobStream.lastSequence();
    await stream.purge(subject, last?.sequence);
    const next = last && (await stream.next(subject, last.sequence + 1));
    // It follows a message that is gone, so it is no beginning.
    if (next && next.headers[HEADERS.earlier] !== "0") return this.purge(stream, subject);
    await this.#blobs.purge(tenantOf(subject), digest(subject), blobsUpTo);
  }

  /** Whether a purge that has not finished takes this message. */
  async covers(subject: string, sequence: number): Promise<boolean> {
    const marker = await this.#blobStream.last(markerSubject(subject));
    return marker !== undefined && sequence <= markerIn(marker).upTo;
  }

  /** Finishes those that a crash cut short. */
  async finish(streams: readonly Stream[], begunBefore: number): Promise<void> {
    for (const name of await this.#blobStream.subjects(`blob.*.*.${SUFFIX}`)) {
      const found = await this.#blobStream.last(name);
      if (!found || found.storedAt >= begunBefore) continue;
      const { stream: streamName, subject, upTo } = markerIn(found);
      const stream = streams.find((each) => each.name === streamName);
      if (!stream) continue;
      const first = await stream.next(subject, 1);
      const isBegunAnew = first !== undefined && first.sequence > upTo;
      await (isBegunAnew ? this.#blobStream.purge(name) : this.purge(stream, subject));
    }
  }

  async #mark(marker: Marker): Promise<void> {
    try {
      await this.#blobStream.publish(markerSubject(marker.subject), JSON.stringify(marker));
    } catch (error) {
      // Purging is how a full store gets room, so it must never need any.
      if (!(error instanceof LogFullError)) throw error;
    }
  }
}
