// Finding a subject's messages by searching costs more as the stream grows. So each compare-and-set append lists
// the sequences before it, and a read follows those lists back from the last message, many gets at a time.
import { LRUCache } from "lru-cache";
import type { Headers } from "../client/connection.ts";
import { HEADERS } from "../stream/names.ts";
import { scanAll, scanSome } from "../stream/scan.ts";
import type { Message, Stream } from "../stream/stream.ts";
import type { Purges } from "./purges.ts";

const EARLIER_MAX = 32;
const SUBJECTS_REMEMBERED = 2_000;

function earlierOf(headers: Headers): number[] {
  return headers[HEADERS.earlier]?.split(",").map(Number) ?? [];
}

/** The first sequence that one of the messages, which are in order, names as its predecessor but is not among them. */
function firstMissing(messages: readonly Message[], after: number): number | undefined {
  return messages
    .map(({ headers }) => earlierOf(headers)[0] ?? 0)
    .find((previous, index) => previous > (messages[index - 1]?.sequence ?? after));
}

export class SubjectReader {
  readonly #stream: Stream;
  readonly #purges: Purges;
  /** A subject's latest known sequences, newest first. Forgetting them only makes a later read slower. */
  readonly #recent = new LRUCache<string, number[]>({ max: SUBJECTS_REMEMBERED });

  constructor(stream: Stream, purges: Purges) {
    this.#stream = stream;
    this.#purges = purges;
  }

  /** The header for an append that is only stored if it comes right after `after`. */
  linkTo(subject: string, after: number): Headers {
    const recent = this.#recent.get(subject);
    return { [HEADERS.earlier]: (recent?.[0] === after ? recent : [after]).join(",") };
  }

  remember(subject: string, sequence: number, headers: Headers): void {
    this.#recent.set(subject, [sequence, ...earlierOf(headers)].slice(0, EARLIER_MAX));
  }

  async last(subject: string): Promise<Message | undefined> {
    const last = (await this.#stream.last(subject)) ?? (await this.#searchForLast(subject));
    if (last) this.remember(subject, last.sequence, last.headers);
    return last;
  }

  /** Whether this is the subject's last message, though the server says that it has none. */
  async isUntrackedLast(subject: string, sequence: number): Promise<boolean> {
    if (!this.#stream.losesTrackOfLast || (await this.#stream.last(subject))) return false;
    return (await this.#searchForLast(subject))?.sequence === sequence;
  }

  /** Oldest first. */
  async forwards(subject: string, after: number, limit: number): Promise<Message[]> {
    const last = await this.last(subject);
    const messages = await this.#upTo(last, after, limit);
    const missing = firstMissing(messages, after);
    if (missing === undefined) return messages;
    if (await this.#purges.covers(subject, missing)) return [];
    // A purge or an erasure may have overtaken this read, and either has changed the last message by now.
    const latest = await this.last(subject);
    return latest?.sequence === last?.sequence ? messages : this.#upTo(latest, after, limit);
  }

  /** Newest first. */
  async backwards(subject: string, before: number, limit: number): Promise<Message[]> {
    const newest = await this.last(subject);
    if (!newest) return [];
    const found = newest.sequence < before ? [newest] : [];
    return this.#searchBack(subject, found, Math.min(before, newest.sequence) - 1, limit);
  }

  async #searchForLast(subject: string): Promise<Message | undefined> {
    if (!this.#stream.losesTrackOfLast) return undefined;
    const { counts, lastSequence } = await this.#stream.countBySubject(subject);
    return counts.size === 0 ? undefined : (await this.#searchBack(subject, [], lastSequence, 1))[0];
  }

  /** It searches ever wider spans, and narrows one that holds far more than is wanted. */
  async #searchBack(subject: string, newer: Message[], from: number, limit: number): Promise<Message[]> {
    const crowded = 2 * limit;
    let found = newer;
    let last = from;
    let width = limit;
    while (found.length < limit && last > 0) {
      const first = Math.max(1, last - width + 1);
      const span = await scanSome(this.#stream, subject, { first, last }, crowded + 1);
      if (span.length > crowded) {
        width = Math.ceil(width / 4);
        continue;
      }
      found = found.concat(span.reverse());
      last = first - 1;
      width *= span.length === 0 ? 4 : 2;
    }
    return found.slice(0, limit);
  }

  async #upTo(last: Message | undefined, after: number, limit: number): Promise<Message[]> {
    if (!last || last.sequence <= after || limit <= 0) return [];
    const { subject } = last;
    const earlier = earlierOf(last.headers);
    if (earlier.some((sequence) => sequence <= after)) {
      const wanted = [last.sequence, ...earlier].filter((sequence) => sequence > after).reverse();
      return this.#fetch(wanted.slice(0, limit), last);
    }
    // Walking back from the end for each page would make paging quadratic.
    if (limit < Infinity)
      return scanSome(this.#stream, subject, { first: after + 1, last: last.sequence }, limit);
    return (await this.#allBackTo(subject, last, after)).sort((a, b) => a.sequence - b.sequence);
  }

  async #allBackTo(subject: string, last: Message, after: number): Promise<Message[]> {
    const found = [last];
    for (let oldest = last; ;) {
      const earlier = earlierOf(oldest.headers);
      const wanted = earlier.filter((sequence) => sequence > after);
      const messages = await this.#fetch(wanted, last);
      found.push(...messages);
      if (wanted.length < earlier.length) return found;
      const reached = messages.at(-1);
      if (!reached) {
        const span = { first: after + 1, last: oldest.sequence - 1 };
        await scanAll(this.#stream, subject, span, (message) => found.push(message));
        return found;
      }
      oldest = reached;
    }
  }

  /** Leaves out any that have been removed. */
  async #fetch(sequences: number[], last: Message): Promise<Message[]> {
    const gets = sequences.map(async (sequence) =>
      sequence === last.sequence ? last : this.#stream.at(sequence),
    );
    return (await Promise.all(gets)).filter(
      (message): message is Message => message?.subject === last.subject,
    );
  }
}
