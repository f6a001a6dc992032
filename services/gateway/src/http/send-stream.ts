import { pipeline } from "node:stream/promises";
import type { Response } from "express";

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
