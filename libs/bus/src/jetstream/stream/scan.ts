// Reading a stream forwards without a consumer, which on a cluster would cost an election.
import type { Message, Stream } from "./stream.ts";

const MESSAGES_BEFORE_SPLITTING = 32;
const PARALLEL_SCANS = 8;

/** Sequences from `first` to `last`, both included. */
export interface Span {
  readonly first: number;
  readonly last: number;
}

/** In order, one round trip a message. */
export async function* scan(stream: Stream, filter: string, { first, last }: Span): AsyncGenerator<Message> {
  for (let from = first; from <= last;) {
    const message = await stream.next(filter, from);
    if (!message || message.sequence > last) return;
    yield message;
    from = message.sequence + 1;
  }
}

export async function scanSome(
  stream: Stream,
  filter: string,
  span: Span,
  limit: number,
): Promise<Message[]> {
  const found: Message[] = [];
  for await (const message of scan(stream, filter, span)) {
    if (found.push(message) >= limit) break;
  }
  return found;
}

/** In no particular order: a span that proves long is read in several parts at once. */
export async function scanAll(
  stream: Stream,
  filter: string,
  span: Span,
  visit: (message: Message) => void,
): Promise<void> {
  const opening = await scanSome(stream, filter, span, MESSAGES_BEFORE_SPLITTING);
  opening.forEach(visit);
  const reached = opening[MESSAGES_BEFORE_SPLITTING - 1]?.sequence;
  if (reached === undefined) return;
  const width = Math.ceil((span.last - reached) / PARALLEL_SCANS);
  const parts = Array.from({ length: PARALLEL_SCANS }, async (_, index) => {
    const first = reached + 1 + index * width;
    const last = Math.min(first + width - 1, span.last);
    for await (const message of scan(stream, filter, { first, last })) visit(message);
  });
  await Promise.all(parts);
}
