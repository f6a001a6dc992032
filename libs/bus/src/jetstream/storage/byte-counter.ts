// NATS counts a subject's messages and not its bytes, so each message has to be read once to be measured.
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { type Blobs, isInline } from "../stream/blobs.ts";
import { scanAll, type Span } from "../stream/scan.ts";
import type { Message, Stream } from "../stream/stream.ts";

const FILTERS_REMEMBERED = 200;
const READS_AT_ONCE = 16;

interface Tally {
  readonly messages: number;
  readonly bytes: number;
}

/** By subject. */
type Tallies = Map<string, Tally>;

const NOTHING: Tally = { messages: 0, bytes: 0 };

const sum = (amounts: Iterable<number>): number => Iterator.from(amounts).reduce((a, b) => a + b, 0);

/** Measures tenants' shares of one stream. It reads what is new, and again each subject that has lost a message. */
export class ByteCounter {
  readonly #stream: Stream;
  readonly #blobs: Blobs;
  readonly #known = new LRUCache<string, { tallies: Tallies; upTo: number }>({ max: FILTERS_REMEMBERED });

  constructor(stream: Stream, blobs: Blobs) {
    this.#stream = stream;
    this.#blobs = blobs;
  }

  async bytes(tenant: string, filters: readonly string[]): Promise<number> {
    return sum(await Promise.all(filters.map((filter) => this.#measure(tenant, filter))));
  }

  async #measure(tenant: string, filter: string): Promise<number> {
    const known = this.#known.get(filter);
    const { counts, lastSequence: last } = await this.#stream.countBySubject(filter);
    const tallies: Tallies = new Map();
    for (const subject of counts.keys()) tallies.set(subject, known?.tallies.get(subject) ?? NOTHING);
    // Counts alone would miss a subject that has lost one message and gained another, as an erased run's does.
    if (counts.size > 0) await this.#add(tenant, filter, { first: (known?.upTo ?? 0) + 1, last }, tallies);
    const thinned = [...tallies.keys()].filter((name) => tallies.get(name)?.messages !== counts.get(name));
    await pLimit(READS_AT_ONCE).map(thinned, (subject) =>
      this.#add(tenant, subject, { first: 1, last }, tallies.set(subject, NOTHING)),
    );
    this.#known.set(filter, { tallies, upTo: last });
    return sum(tallies.values().map(({ bytes }) => bytes));
  }

  async #add(tenant: string, filter: string, span: Span, tallies: Tallies): Promise<void> {
    const count = (subject: string, size: number): void => {
      const { messages, bytes } = tallies.get(subject) ?? NOTHING;
      tallies.set(subject, { messages: messages + 1, bytes: bytes + size });
    };
    const large: Message[] = [];
    await scanAll(this.#stream, filter, span, (message) => {
      if (isInline(message)) count(message.subject, message.data.length);
      else large.push(message);
    });
    await pLimit(READS_AT_ONCE).map(large, async (message) =>
      count(message.subject, await this.#blobs.sizeOf(tenant, message)),
    );
  }
}
