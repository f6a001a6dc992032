// Gives the messages in HTTP responses to a `MessageReader`. The SDK's transport gets only what it needs to keep a
// stream going: event ids, retry times and the older transport's endpoint.
import type { RequestId } from "@modelcontextprotocol/client";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { TooLargeError } from "../protocol/errors.ts";
import type { MessageReader } from "../protocol/message-reader.ts";

/** The SDK resumes a stream on which it has seen no reply. This one answers nothing. */
const ANSWERED = 'data: {"jsonrpc":"2.0","id":"answered","result":{}}\n\n';

async function* readEvents(
  body: AsyncIterable<Uint8Array>,
  reader: MessageReader,
  answering: RequestId | undefined,
  onOversize: () => void,
): AsyncGenerator<Uint8Array> {
  let passedOn = "";
  let isResumable = false;
  const onEvent = ({ id, event, data }: EventSourceMessage): void => {
    isResumable ||= Boolean(id);
    if (event === "endpoint") passedOn += `event: endpoint\ndata: ${data.replaceAll("\n", "")}\n\n`;
    else reader.read(data, answering);
    if (id) passedOn += `id: ${id}\nevent: position\ndata: \n\n`;
  };
  const parser = createParser({
    onEvent,
    onRetry: (retryMs) => (passedOn += `retry: ${retryMs}\n\n`),
    // A line that is no field of an event, such as a message without `data:`.
    onError: ({ line = "" }) => reader.read(line, answering),
  });
  const take = (): Uint8Array => {
    const isAnswered = answering !== undefined && isResumable && !reader.awaits(answering);
    const bytes = Buffer.from(passedOn + (isAnswered ? ANSWERED : ""));
    passedOn = "";
    return bytes;
  };
  const decoder = new TextDecoder();
  try {
    for await (const chunk of body) {
      parser.feed(decoder.decode(chunk, { stream: true }));
      yield take();
    }
    // The last event may lack its blank line. On a stream that can be resumed, it is fetched again instead.
    if (!isResumable) parser.feed("\n\n");
  } catch (error) {
    if (!(error instanceof TooLargeError)) throw error;
    onOversize();
  }
  yield take();
}

export function withEventsRead(
  response: Response,
  body: AsyncIterable<Uint8Array>,
  reader: MessageReader,
  answering: RequestId | undefined,
  onOversize: () => void,
): Response {
  const headers = new Headers(response.headers);
  headers.set("content-type", "text/event-stream");
  return new Response(ReadableStream.from(readEvents(body, reader, answering, onOversize)), { headers });
}

/** Calls `read` when the SDK asks for the messages, by which time it has taken the session's id from the headers. */
export class DeferredResponse extends Response {
  override readonly json: () => Promise<unknown>;

  constructor({ headers }: Response, read: () => void) {
    super(null, { headers });
    this.headers.set("content-type", "application/json");
    this.json = async () => {
      read();
      return [];
    };
  }
}
