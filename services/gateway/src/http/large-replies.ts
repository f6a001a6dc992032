import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { NestExpressApplication } from "@nestjs/platform-express";
import { isLarge, jsonSlices } from "@reprise/util/slicing";
import type { Express, Response } from "express";

/** Printing and encoding a large reply at once would hold the event loop. */
export function streamLargeReplies(app: NestExpressApplication): void {
  const { response } = app.getHttpAdapter().getInstance() as Express;
  const sendWhole = response.json;
  response.json = function (this: Response, body: unknown) {
    if (!isLarge(body)) return sendWhole.call(this, body);
    if (!this.get("content-type")) this.type("json");
    // It fails when the caller has left, and has then closed the connection.
    pipeline(Readable.from(jsonSlices(body)), this).catch(() => {});
    return this;
  } as Express["response"]["json"];
}
