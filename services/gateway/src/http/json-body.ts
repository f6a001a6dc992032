import type { IncomingMessage } from "node:http";
import { encodingOf } from "@reprise/config";
import { nestsDeeperThan, RefusedError } from "@reprise/contracts";

/** What a request's own fields may add to the depth of a value inside it. */
const ENVELOPE_DEPTH = 8;
const LONG_NUMBER = /\d{16}/;

export interface BodyLimits {
  readonly bodyBytes: number;
  readonly nestingDepth: number;
}

export class NotJsonError extends RefusedError {
  constructor(reason: string) {
    super("invalid_request", `The body is not JSON: ${reason}`);
  }
}

function readBytes(request: IncomingMessage, bytesMax: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const refuse = (): void => {
      // The rest is drained, not cut off, so that a client which is still sending gets to read the refusal.
      request.off("data", collect).resume();
      chunks.length = 0;
      reject(new RefusedError("too_large", `The request is too large (http.bodyBytes is ${bytesMax}).`));
    };
    const collect = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > bytesMax) refuse();
    };
    const giveUp = (): void => reject(new RefusedError("invalid_request", "The request was cut short."));
    if (request.destroyed) return giveUp();
    if (Number(request.headers["content-length"]) > bytesMax) return refuse();
    request.on("data", collect).on("error", giveUp);
    request.on("end", () => resolve(Buffer.concat(chunks)));
  });
}

function parseJson(bytes: Buffer): { text: string; body: unknown } {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return { text, body: text.trim() === "" ? {} : JSON.parse(text) };
  } catch (error) {
    // V8 quotes the text around the fault, which may be a secret.
    throw new NotJsonError((error as Error).message.replace(/, (\.{3})?".*$/s, ""));
  }
}

/** An id of twenty digits would otherwise reach a tool as another id. */
function refuseRounding(key: string, value: unknown, context?: { source?: string }): unknown {
  const { source = "" } = context ?? {};
  if (typeof value !== "number" || !/^-?\d{16,}$/.test(source) || String(value) === source) return value;
  const message = `The number under ${JSON.stringify(key)} has too many digits to be held exactly. Put it in quotes.`;
  throw new RefusedError("invalid_request", message);
}

/** Reads the body as JSON whatever its Content-Type says, since `curl -d` calls everything a form. */
export async function readJsonBody(request: IncomingMessage, limits: BodyLimits): Promise<unknown> {
  const coding = request.headers["content-encoding"] ?? "identity";
  if (coding !== "identity") {
    throw new RefusedError("invalid_request", `Send the body as it is, not encoded with ${coding}.`);
  }
  const { text, body } = parseJson(await readBytes(request, limits.bodyBytes));
  if (nestsDeeperThan(body, limits.nestingDepth + ENVELOPE_DEPTH)) {
    const message = `The request is nested too deeply (limits.nestingDepth is ${limits.nestingDepth}).`;
    throw new RefusedError("too_large", message);
  }
  if (LONG_NUMBER.test(text)) JSON.parse(text, refuseRounding);
  return body;
}
