import { pipeline } from "node:stream/promises";
import type { Response } from "express";

export const EVENT_STREAM = "text/event-stream";
export const HEARTBEAT = ": waiting\n\n";
/** Shorter than the time after which proxies drop a quiet connection. */
export const HEARTBEAT_MS = 15_000;

/** Only an event with an id moves a client's `Last-Event-ID`. */
export function serverSentEvent(type: string, data: object, id?: number): string {
  return `${id === undefined ? "" : `id: ${id}\n`}event: ${type}\ndata: ${JSON.stringify(data)}\n\n`;
}

/** Writes chunks no faster than the client reads them. Call it once nothing is left to refuse. */
export async function sendStream(
  response: Response,
  type: string,
  chunks: AsyncIterable<string>,
): Promise<void> {
  // Proxies must pass each chunk on as it comes.
  response.writeHead(200, { "content-type": type, "x-accel-buffering": "no" }).flushHeaders();
  try {
    await pipeline(chunks, response);
  } catch (error) {
    const hasClientLeft = (error as NodeJS.ErrnoException).code === "ERR_STREAM_PREMATURE_CLOSE";
    if (!hasClientLeft) throw error;
  }
}
