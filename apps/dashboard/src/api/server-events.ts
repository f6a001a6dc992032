import { createParser, type EventSourceMessage } from "eventsource-parser";
import { type RequestOptions, send } from "./http.ts";

/** A reply's server-sent events, in the batches in which they arrive, so that a page draws once for each batch. */
export async function* serverEvents(
  method: string,
  target: string,
  options: RequestOptions,
): AsyncGenerator<EventSourceMessage[]> {
  const headers = { ...options.headers, accept: "text/event-stream" };
  const response = await send(method, target, { ...options, headers });
  if (!response.body) return;
  const batch: EventSourceMessage[] = [];
  const parser = createParser({ onEvent: (event) => batch.push(event) });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      parser.feed(chunk.value);
      yield batch.splice(0);
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}
